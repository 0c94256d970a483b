package normalize

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumbers(t *testing.T) {
	const bad = "!option decimal"
	comma := Rules{Decimal: ","}
	expect(t, comma, "numeric", "1,250", "1.250", "-0,75", "-0.75", "12", same, ",5", ".5", "1,5E-3", "1.5E-3", "−1,5", "-1.5",
		"NaN", same, "1.5", bad, "1.234,5", bad, "1,2,3", bad, "(1,5)", bad, "1,5-", bad, typed+"1.5", same)
	expect(t, comma, "text", "0,5", same)
	expect(t, comma, "", "0,5", same)
	expect(t, Rules{Thousands: "."}, "float8", "1.234", "1234", "1.234,5", "1234.5", "1.5", bad, "0.123", bad)
	expect(t, Rules{Thousands: " ", Decimal: ","}, "numeric", "1 234\u00a0567\u202f890,1", "1234567890.1", "12 34", bad)
	expect(t, Rules{Thousands: "'"}, "numeric", "1'234’567.5", "1234567.5")

	money := Rules{Thousands: ",", Currency: []string{"$", "US$", "kr."}}
	expect(t, money, "numeric",
		"1,234,567.80", "1234567.80", "12,34,567", "1234567", "1,23,45,678", "12345678", "1234567", same,
		"$5", "5", "5 $", "5", "US$ 5", "5", "5 kr.", "5", "-$5", "-5", "$-5", "-5", "- $ 5", "-5", "+$5", "+5",
		"(1,234.50)", "-1234.50", "($5)", "-5", "$(5)", "-5", "(5) $", "-5", "5-", "-5", "5- $", "-5", "5 $-", "-5",
		"1,5", bad, "1,23", bad, "1,2345", bad, "1234,567", bad, ",123", bad, "1,", bad, "1,,234", bad, "0,123", bad,
		"123,45,678", bad, "1,234,56,789", bad, "1,23,456,789", bad, "1.234,5", bad,
		"(-5)", bad, "-5-", bad, "--5", bad, "(5", bad, "$5$", bad, "€5", bad, "5 5", bad)
	expect(t, money, "int2", "32,767", "32767", "(32,768)", "-32768", "32,768", "!out of range", "$1.50", "!integer")
}

func TestGroupedNumbersReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		marks := [][2]string{{".", ","}, {",", "."}, {",", " "}, {".", "'"}}[random.IntN(4)]
		whole, cents := strconv.FormatUint(random.Uint64()>>random.IntN(64), 10), random.IntN(100)
		grouped, step := whole, 2+random.IntN(2)
		for i := len(whole) - 3; i > 0; i -= step {
			grouped = grouped[:i] + marks[1] + grouped[i:]
		}
		form := []string{"-%s", "(%s)", "%s-", "-€%s", "€ -%s", "-%s €"}[random.IntN(6)]
		expect(t, Rules{Decimal: marks[0], Thousands: marks[1], Currency: []string{"€"}}, "numeric",
			fmt.Sprintf(form, fmt.Sprintf("%s%s%02d", grouped, marks[0], cents)), fmt.Sprintf("-%s.%02d", whole, cents))
	}
}
