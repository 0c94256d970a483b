package pgtype

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
	"unicode/utf8"
)

func zoneNamed(t testing.TB, name string) *Zone {
	t.Helper()
	loc, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return ZoneOf(loc)
}

// encode returns the field for src without its length word, and checks the
// Encoder contract on the way. Tight buffers take the bytewise paths and roomy
// ones the wordwise, so it also compares the two.
func encode(t testing.TB, encoder Encoder, src string) ([]byte, bool) {
	t.Helper()
	const before = "before"
	want, wantOK := encoder(slices.Clip([]byte(before)), slices.Clip([]byte(src)))
	field, kept := bytes.CutPrefix(want, []byte(before))
	if !kept || !wantOK && len(field) > 0 || wantOK && int(binary.BigEndian.Uint32(field)) != len(field)-4 {
		t.Fatalf("%q: malformed output %q, accepted %t", src, want, wantOK)
	}
	for _, filler := range []string{"7", "0", ".5", "-1", "e1", ":00", " ", "\xff", `"}`} {
		for _, spare := range []int{3, 12, 64} {
			input := src + strings.Repeat(filler, spare)[:spare]
			in := slices.Clip([]byte(input))
			out := append(bytes.Repeat([]byte{0xa5}, len(before)+spare)[:0], before...)
			if got, ok := encoder(out, in[:len(src)]); ok != wantOK || !bytes.Equal(got, want) {
				t.Fatalf("%q followed by %q: got %x, %t; alone %x, %t", src, input[len(src):], got, ok, want, wantOK)
			}
			if string(in) != input {
				t.Fatalf("%q: the input was changed", src)
			}
		}
	}
	if !wantOK {
		return nil, false
	}
	return field[4:], true
}

// checkFields compares each spelling's field with hexadecimal, in which spaces are ignored.
func checkFields(t *testing.T, encoder Encoder, fields map[string]string) {
	t.Helper()
	for src, want := range fields {
		if got, ok := encode(t, encoder, src); !ok || hex.EncodeToString(got) != strings.ReplaceAll(want, " ", "") {
			t.Errorf("%q: got %x, %t; want %s", src, got, ok, want)
		}
	}
}

func checkDeclined(t *testing.T, encoder Encoder, spellings ...string) {
	t.Helper()
	for _, src := range spellings {
		if got, ok := encode(t, encoder, src); ok {
			t.Errorf("%q: accepted as %x", src, got)
		}
	}
}

// signed reads a big-endian integer of any width.
func signed(field []byte) int64 {
	var v int64
	for _, c := range field {
		v = v<<8 | int64(c)
	}
	return v << (64 - 8*len(field)) >> (64 - 8*len(field))
}

// samples holds, for each encoder, accepted values that between them take all its paths.
var samples = map[string][]string{
	"bool":        {"t", " FALSE "},
	"int2":        {"-32768"},
	"int4":        {" +2147483647"},
	"int8":        {"-9223372036854775808", "1234567890123456789"},
	"float4":      {"-1.17549435e-38", "16777217"},
	"float8":      {"-0.00012345678901234567e-12", "12345678.87654321", "1234567890123456789012345678901234567890", "-Infinity"},
	"numeric":     {"-12345678.12345678", "123456789.123456789e-3", "NaN"},
	"text":        {strings.Repeat("abcdefg", 6)},
	"jsonb":       {`{"a": 1}`},
	"bytea":       {`\x0123456789abcdefABCDEF`, `a\\b\001`},
	"date":        {"2020-02-29", "0044-3-15 BC", "-infinity"},
	"time":        {"10:11:12.123456789+05:30:15", "1:02 PM Z"},
	"timestamp":   {"2020-02-29T10:11:12.123456Z", "20200229 1:02"},
	"timestamptz": {"2021-03-14 02:30:00.123 -0430"},
	"interval":    {"-1 years +2 mons 3 04:05:06.789", "@ 1h 2.5 secs ago", "P1Y2M3W4DT5H6M7.8S", "+1-2"},
	"uuid":        {"{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}", "a0eebc999c0b4ef8bb6d6bb9bd380a11"},
	"inet":        {"192.168.10.100/24", "2001:db8::1.2.3.4/128"},
	"cidr":        {"10.0.0.0/16"},
	"text[]":      {`{a b, "c,d" ,"e\"f\\"}`},
	"int4[]":      {`{1,"\2", -3}`},
	"timetz":      {"10:11:12.5-05:30"},
	"vector":      {"[-0.012345678, 0.5,0.123456789012345,1e-7,0.1234567890123456, 12.5 ,0.25]"},
	"halfvec":     {"[0.1,-65504,6e-8]"},
	"geometry":    {"0107000020E6100000020000000101000000000000000000F03F0000000000000040000000000200000000"},
}

// sampleEncoder returns the encoder for a key of samples.
func sampleEncoder(name string, zone *Zone) Encoder {
	if encoder := For(Type{Extension: ExtensionType(name)}, zone); encoder != nil {
		return encoder
	}
	return For(ParseType(name), zone)
}

func TestBytesPastTheValueNeverMatter(t *testing.T) {
	zone := zoneNamed(t, "America/New_York")
	for name, values := range samples {
		encoder := sampleEncoder(name, zone)
		for _, src := range values {
			if _, ok := encode(t, encoder, src); !ok {
				t.Errorf("%s declines %q", name, src)
			}
			for i := range len(src) {
				encode(t, encoder, src[:i])
				encode(t, encoder, src[i:])
				// The likeliest bytes to mislead are the rest of a valid value.
				got, ok := encoder(nil, []byte(src + src + src)[:i])
				if want, wantOK := encoder(nil, slices.Clip([]byte(src[:i]))); ok != wantOK || !bytes.Equal(got, want) {
					t.Errorf("%s reads past %q", name, src[:i])
				}
			}
		}
	}
}

func TestEncodersDoNotAllocate(t *testing.T) {
	zone, dst := zoneNamed(t, "America/New_York"), make([]byte, 0, 256)
	for name, values := range samples {
		encoder := sampleEncoder(name, zone)
		for _, value := range values {
			src := append(make([]byte, 0, 128), value...)
			if n := testing.AllocsPerRun(100, func() { encoder(dst, src) }); n != 0 {
				t.Errorf("%s allocates %v times for %q", name, n, value)
			}
		}
	}
}

func TestTypesWithoutAnEncoder(t *testing.T) {
	int2, ints := ParseType("int2"), ParseType("int4[]")
	for _, typ := range []Type{
		{}, {Name: "public.int4"}, ParseType("money"), ParseType("xml[]"), ParseType("int4(3)"),
		ParseType("vector(3)"), ParseType("citext"),
		{Name: "_int4", Elem: &Type{Name: "int4"}},
		{Name: "public._geometry", Elem: &Type{OID: 20000, Extension: Geometry}},
		{Name: "int2vector", Elem: &int2},
		{Name: "public._ints", Elem: &ints},
	} {
		if For(typ, nil) != nil {
			t.Errorf("%+v has an encoder", typ)
		}
	}
}

func FuzzEncoderContract(f *testing.F) {
	var encoders []Encoder
	zone := zoneNamed(f, "Europe/London")
	for name, values := range samples {
		encoders = append(encoders, sampleEncoder(name, zone))
		for _, src := range values {
			f.Add(src)
		}
	}
	f.Fuzz(func(t *testing.T, src string) {
		if utf8.ValidString(src) && !strings.Contains(src, "\x00") {
			for _, encoder := range encoders {
				encode(t, encoder, src)
			}
		}
	})
}
