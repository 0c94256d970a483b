package source

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Frequent characters, which a wrong encoding seldom yields.
const (
	commonRussian  = "оеаинтсрвлк"
	commonGreek    = "αοιετσνηυρπκάέίό"
	commonJapanese = "日本東京都大阪府県市区町村田山川中藤井木野人年月株式会社名前住所"
	commonKorean   = "이다의는에을를하가고지한로기서사은도리자시대수인어정구나일아부해전주국상김박최동성영명름울번호"
	commonHans     = "的一是不了在人有我他这中大来上国个到说们为子和你地出道也时年得就要下以生会名市省区县北京海王李张公司号期姓"
	commonHant     = "的一是不了在人有我他這中大來上國個到說們為子和你地出道也時年得就要下以生會名市台區縣北臺陳王李張公司號期姓"
)

// suggestions has alphabets first, and on a tie the earlier wins.
var suggestions = []struct{ encoding, common string }{
	{"WIN1251", commonRussian}, {"KOI8R", commonRussian}, {"WIN866", commonRussian}, {"WIN1253", commonGreek},
	{"SJIS", commonJapanese}, {"EUC_JP", commonJapanese}, {"GBK", commonHans}, {"UHC", commonKorean}, {"BIG5", commonHant},
}

// SuggestEncoding returns a plausible encoding for a sample that is not UTF-8.
// It is a guess, fit only for a hint: WIN1252 unless there is evidence of another.
func SuggestEncoding(sample []byte) string {
	sample = sample[:min(len(sample), bufferSize)]
	if marked, _ := markOf(sample); marked != "" && marked != "UTF8" {
		return marked
	}
	switch little, big, enough := asciiUnits(sample, false), asciiUnits(sample, true), max(2, len(sample)/16); {
	case little >= enough && little >= big:
		return "UTF16LE"
	case big >= enough:
		return "UTF16BE"
	}
	best, bestShare := "WIN1252", 0.0
	if len(decodeSample(best, sample)) == 0 && len(decodeSample("WIN1250", sample)) > 0 {
		best = "WIN1250"
	}
	for _, s := range suggestions {
		// Chance hits are far likelier among an alphabet's few letters.
		enough := 0.25
		if findCharset(s.encoding).single != nil {
			if enough = 0.5; !hasForeignWords(sample) {
				continue
			}
		}
		if share := commonShare(decodeSample(s.encoding, sample), s.common); share >= enough && share > bestShare {
			best, bestShare = s.encoding, share
		}
	}
	return best
}

// decodeSample returns nothing if the sample is not valid in the encoding.
func decodeSample(encoding string, sample []byte) []byte {
	text := make([]byte, maxGrowth*len(sample)+wordSlack)
	n, _ := findCharset(encoding).decodeFunc()(text, sample)
	if bytes.IndexByte(text[:n], badByte) >= 0 {
		return nil
	}
	return text[:n]
}

// commonShare returns how many of the characters beyond ASCII are common ones, from 0 to 1.
func commonShare(text []byte, common string) float64 {
	hits, all := 0, 0
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			continue
		}
		all++
		if kana := 'ぁ' <= r && r <= 'ー'; kana && common == commonJapanese || strings.ContainsRune(common, r) {
			hits++
		}
	}
	if hits < 2 {
		return 0
	}
	return float64(hits) / float64(all)
}

// hasForeignWords reports whether bytes beyond ASCII come in runs, as in
// Cyrillic, rather than one or two at a time, as accented Latin letters do.
func hasForeignWords(sample []byte) bool {
	high, deep, run := 0, 0, 0
	for _, b := range sample {
		if b < utf8.RuneSelf {
			run = 0
			continue
		}
		high++
		if run++; run > 2 {
			deep++
		}
	}
	return deep > 0 && 3*deep >= high
}
