package pgtype

import "testing"

func TestIdentify(t *testing.T) {
	for origin, want := range map[Origin]ExtensionType{
		{"vector", "0.4.0", "vector_in", "vector_recv"}:    Vector,
		{"vector", "0.10.0", "vector_in", "vector_recv"}:   Vector,
		{"vector", "0.3.2", "vector_in", "vector_recv"}:    "",
		{"vector", "0.8.1", "sparsevec_in", "vector_recv"}: "",
		{"vectors", "0.4.0", "vector_in", "vector_recv"}:   "",
		{"citext", "1.6", "textin", "bytearecv"}:           "",
		{}:                                                 "",
	} {
		if got := origin.Identify(); got != want {
			t.Errorf("%+v: got %q, want %q", origin, got, want)
		}
	}
}
