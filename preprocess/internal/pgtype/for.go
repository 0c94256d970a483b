package pgtype

// For returns the encoder for t, or nil when there is none. Encoders hold no
// changing state, so goroutines may share one.
//
// zone is the session's TimeZone and must not change afterwards. With nil,
// timestamptz values are accepted only with an explicit offset.
func For(t Type, zone *Zone) Encoder {
	if t.Elem != nil {
		return arrayEncoder(t, zone)
	}
	if t.Enum {
		return encodeText
	}
	if t.Extension != "" {
		return extensionEncoder(t)
	}
	switch t.Name {
	case "bool":
		return encodeBool
	case "int2":
		return encodeInt2
	case "int4":
		return encodeInt4
	case "int8":
		return encodeInt8
	case "float4":
		return encodeFloat4
	case "float8":
		return encodeFloat8
	case "numeric":
		return encodeNumeric
	case "text", "varchar", "bpchar", "json":
		return encodeText
	case "jsonb":
		return encodeJSONB
	case "bytea":
		return encodeBytea
	case "date":
		return encodeDate
	case "time":
		return encodeTime
	case "timetz":
		return encodeTimetz
	case "timestamp":
		return encodeTimestamp
	case "timestamptz":
		return timestamptzEncoder(zone)
	case "interval":
		return intervalEncoder(t.Typmod)
	case "uuid":
		return encodeUUID
	case "inet":
		return encodeInet
	case "cidr":
		return encodeCIDR
	}
	return nil
}
