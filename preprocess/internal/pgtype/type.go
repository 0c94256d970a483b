// Package pgtype turns PostgreSQL's text spellings into binary COPY fields.
//
// The server is the judge: an encoder accepts only spellings that mean the
// same on every supported server and under every setting that it is not told,
// and declines the rest, which then reach the server as text.
package pgtype

// Type is a column's type, with domains replaced by their base type.
type Type struct {
	// Name is pg_type.typname for a type in pg_catalog, such as "int4". It is
	// qualified for any other type, and empty when the type is not known.
	Name string `json:"name,omitempty"`
	// OID is that of the type as declared, so for a domain the domain's own.
	OID uint32 `json:"oid,omitempty"`
	// Typmod is the modifier of the column, or of its domain. It is -1 for none.
	Typmod int32 `json:"typmod,omitempty"`
	Enum   bool  `json:"enum,omitempty"`
	// Category is pg_type.typcategory, such as "S" for the string types.
	Category string `json:"category,omitempty"`
	// Extension is set for a type of an extension that Origin.Identify knows.
	Extension ExtensionType `json:"extension,omitempty"`
	// Elem is set for an array.
	Elem *Type `json:"elem,omitempty"`
	// ArrayNulls is set for an array if the setting array_nulls is known to be on.
	ArrayNulls bool `json:"array_nulls,omitempty"`
}

// Encoder appends src to dst as one binary COPY field, length word included.
// When it declines, it returns false and dst at its old length.
//
// src is valid UTF-8 without NUL. An encoder may read src up to its capacity
// and write dst up to its capacity, but bytes past len(src) never change the result.
type Encoder func(dst, src []byte) ([]byte, bool)
