package document

// Type is a JSON type, under its name in JSON Schema.
type Type string

// The types.
const (
	TypeObject  Type = "object"
	TypeArray   Type = "array"
	TypeString  Type = "string"
	TypeNumber  Type = "number"
	TypeBoolean Type = "boolean"
	TypeNull    Type = "null"
)

// IsScalar reports whether the type is a string, a number or a boolean.
func (t Type) IsScalar() bool { return t == TypeString || t == TypeNumber || t == TypeBoolean }

func (n *node) getType() Type {
	switch n.kind {
	case kindObject:
		return TypeObject
	case kindArray:
		return TypeArray
	case kindString:
		return TypeString
	case kindNumber:
		return TypeNumber
	case kindNull:
		return TypeNull
	default:
		return TypeBoolean
	}
}
