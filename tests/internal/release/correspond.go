package release

import (
	"go/types"
	"slices"
	"strings"
)

// corresponds is types.Identical across two compilations, in which a defined type may have moved.
func (c *comparison) corresponds(oldType, currentType types.Type) bool {
	currentType = types.Unalias(currentType)
	switch old := types.Unalias(oldType).(type) {
	case *types.Basic:
		return types.Identical(old, currentType)
	case *types.Pointer:
		current, ok := currentType.(*types.Pointer)
		return ok && c.corresponds(old.Elem(), current.Elem())
	case *types.Slice:
		current, ok := currentType.(*types.Slice)
		return ok && c.corresponds(old.Elem(), current.Elem())
	case *types.Array:
		current, ok := currentType.(*types.Array)
		return ok && old.Len() == current.Len() && c.corresponds(old.Elem(), current.Elem())
	case *types.Map:
		current, ok := currentType.(*types.Map)
		return ok && c.corresponds(old.Key(), current.Key()) && c.corresponds(old.Elem(), current.Elem())
	case *types.Chan:
		current, ok := currentType.(*types.Chan)
		return ok && old.Dir() == current.Dir() && c.corresponds(old.Elem(), current.Elem())
	case *types.Signature:
		current, ok := currentType.(*types.Signature)
		return ok && c.signaturesCorrespond(old, current)
	case *types.Named:
		current, ok := currentType.(*types.Named)
		return ok && c.definedTypesCorrespond(old, current)
	}
	// The rare rest, such as an unnamed struct, must be spelled the same. A bare interface{} may be spelled any.
	return types.Identical(oldType, currentType) || types.Unalias(oldType).String() == currentType.String()
}

func (c *comparison) signaturesCorrespond(old, current *types.Signature) bool {
	return old.Variadic() == current.Variadic() &&
		c.tuplesCorrespond(old.Params(), current.Params()) &&
		c.tuplesCorrespond(old.Results(), current.Results())
}

func (c *comparison) tuplesCorrespond(old, current *types.Tuple) bool {
	sameType := func(a, b *types.Var) bool { return c.corresponds(a.Type(), b.Type()) }
	return slices.EqualFunc(slices.Collect(old.Variables()), slices.Collect(current.Variables()), sameType)
}

// definedTypesCorrespond takes the first type that is met in the place of one of the module's own as its successor.
func (c *comparison) definedTypesCorrespond(old, current *types.Named) bool {
	oldArguments := slices.Collect(old.TypeArgs().Types())
	currentArguments := slices.Collect(current.TypeArgs().Types())
	if !slices.EqualFunc(oldArguments, currentArguments, c.corresponds) {
		return false
	}
	defined := old.Obj()
	if defined.Pkg() == nil || !strings.HasPrefix(defined.Pkg().Path()+"/", c.module+"/") {
		return old.Origin().String() == current.Origin().String()
	}
	successor, known := c.successors[defined]
	if known {
		return types.Identical(successor, current.Origin())
	}
	c.successors[defined] = current.Origin()
	c.reached = append(c.reached, defined)
	return true
}
