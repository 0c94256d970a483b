package pgtype

import "strings"

// ExtensionType names a type of an extension that has an encoder. Plans store these names.
type ExtensionType string

// The types.
const (
	Citext    ExtensionType = "citext"
	Vector    ExtensionType = "vector"
	Halfvec   ExtensionType = "halfvec"
	Geometry  ExtensionType = "geometry"
	Geography ExtensionType = "geography"
)

// Origin is what the catalog says of a type that belongs to an extension.
// The type's name proves nothing: any schema may hold it, and anyone may give that name to another type.
type Origin struct {
	Extension string `json:"extension"`
	Version   string `json:"version"`
	// Input and Receive are the C names of the type's functions.
	Input   string `json:"input"`
	Receive string `json:"receive"`
}

// Identify returns the type that has this origin, or "" if it has no encoder.
func (o Origin) Identify() ExtensionType {
	switch [...]string{o.Extension, o.Input, o.Receive} {
	case [...]string{"citext", "textin", "textrecv"}:
		return Citext
	case [...]string{"vector", "vector_in", "vector_recv"}:
		// Before 0.4, pgvector rounded each element to a float8 first.
		for _, old := range []string{"0.1.", "0.2.", "0.3."} {
			if strings.HasPrefix(o.Version, old) {
				return ""
			}
		}
		return Vector
	case [...]string{"vector", "halfvec_in", "halfvec_recv"}:
		return Halfvec
	case [...]string{"postgis", "LWGEOM_in", "LWGEOM_recv"}:
		return Geometry
	case [...]string{"postgis", "geography_in", "geography_recv"}:
		return Geography
	}
	return ""
}

func extensionEncoder(t Type) Encoder {
	switch t.Extension {
	case Citext:
		return encodeText
	case Vector:
		return vector{int(t.Typmod)}.encode
	case Halfvec:
		return vector{int(t.Typmod)}.encodeHalf
	case Geometry, Geography:
		return encodeGeometry
	}
	return nil
}
