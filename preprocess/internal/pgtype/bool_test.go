package pgtype

import "testing"

func TestBool(t *testing.T) {
	checkFields(t, encodeBool, map[string]string{
		"t": "01", "1": "01", "Y": "01", "TRUE": "01", " yes\t": "01", "On": "01",
		"f": "00", "0": "00", " n": "00", "False": "00", "no": "00", "OFF": "00",
	})
	checkDeclined(t, encodeBool, "", " ", "o", "2", "01", "tru", "truee", "ttrue", "talse", "t t")
}
