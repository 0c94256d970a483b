package release

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Breaks lists the changes from old to current that could break a program written against old.
// Each starts with the name at fault, such as "preprocess.Plan.Emit: ".
//
// Additions are no breaks, except to an interface that others can implement. A type may move to any package, if an
// alias keeps its name. Unexported types count as far as exported names lead to them.
func Breaks(old, current API) []string {
	c := &comparison{module: old.Module, successors: map[*types.TypeName]types.Type{}}
	var objects [][2]types.Object
	for _, path := range slices.Sorted(maps.Keys(old.Packages)) {
		objects = append(objects, c.pairObjects(old.Packages[path], current.Packages[path])...)
	}
	// A type's own name settles its successor, before any signature that mentions it is read.
	for _, pair := range objects {
		if isType(pair[0]) {
			c.compareObject(pair[0], pair[1])
		}
	}
	for _, pair := range objects {
		if !isType(pair[0]) {
			c.compareObject(pair[0], pair[1])
		}
	}
	// Comparing the members of one type can lead to further types.
	for i := 0; i < len(c.reached); i++ {
		c.compareMembers(c.reached[i])
	}
	return c.breaks
}

type comparison struct {
	module string
	// successors has, for each defined type of the old module, the type that stands for it now.
	successors map[*types.TypeName]types.Type
	// reached lists the keys of successors in the order in which they were met.
	reached []*types.TypeName
	breaks  []string
}

func (c *comparison) report(name, format string, args ...any) {
	c.breaks = append(c.breaks, name+": "+fmt.Sprintf(format, args...))
}

func (c *comparison) packageName(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), c.module+"/")
}

func (c *comparison) objectName(object types.Object) string {
	return c.packageName(object.Pkg()) + "." + object.Name()
}

// pairObjects returns each exported object of old with its namesake, and reports those that have none.
func (c *comparison) pairObjects(old, current *types.Package) (pairs [][2]types.Object) {
	if current == nil {
		c.report(c.packageName(old), "the package is gone")
		return nil
	}
	for _, name := range old.Scope().Names() {
		object := old.Scope().Lookup(name)
		namesake := current.Scope().Lookup(name)
		switch {
		case !object.Exported():
		case namesake == nil:
			c.report(c.objectName(object), "is gone")
		default:
			pairs = append(pairs, [2]types.Object{object, namesake})
		}
	}
	return pairs
}

func isType(object types.Object) bool {
	_, ok := object.(*types.TypeName)
	return ok
}

func (c *comparison) compareObject(old, current types.Object) {
	name := c.objectName(old)
	if reflect.TypeOf(old) != reflect.TypeOf(current) {
		c.report(name, "was %s, and is %s", old, current)
		return
	}
	c.compareType(name, old.Type(), current.Type())
	if constant, ok := old.(*types.Const); ok {
		was := constant.Val().ExactString()
		is := current.(*types.Const).Val().ExactString()
		if was != is {
			c.report(name, "had the value %s, and has %s", was, is)
		}
	}
}

func (c *comparison) compareType(name string, old, current types.Type) {
	if !c.corresponds(old, current) {
		c.report(name, "was %s, and is %s", old, current)
	}
}

// compareMembers holds the successor of a defined type to all that a program could do with it.
func (c *comparison) compareMembers(defined *types.TypeName) {
	name := c.objectName(defined)
	old := defined.Type()
	current := c.successors[defined]
	if types.Comparable(old) && !types.Comparable(current) {
		c.report(name, "is no longer comparable")
	}
	switch underlying := old.Underlying().(type) {
	case *types.Struct:
		c.compareFields(name, underlying, current)
	case *types.Interface:
		c.compareInterface(name, underlying, current)
	default:
		c.compareType(name, underlying, current.Underlying())
	}
	c.compareMethods(name, old, current)
}

// compareFields wants each field to be the struct's own, as a promoted one cannot be set in a literal.
func (c *comparison) compareFields(name string, old *types.Struct, currentType types.Type) {
	current, ok := currentType.Underlying().(*types.Struct)
	if !ok {
		c.report(name, "is no longer a struct")
		return
	}
	currentFields := slices.Collect(current.Fields())
	for i := range old.NumFields() {
		field := old.Field(i)
		if !field.Exported() {
			continue
		}
		fieldName := name + "." + field.Name()
		at := slices.IndexFunc(currentFields, func(f *types.Var) bool { return f.Name() == field.Name() })
		if at < 0 {
			c.report(fieldName, "is gone")
			continue
		}
		c.compareType(fieldName, field.Type(), currentFields[at].Type())
		was := jsonKey(old, i)
		is := jsonKey(current, at)
		if was != is {
			c.report(fieldName, "had the JSON key %q, and has %q", was, is)
		}
	}
}

func jsonKey(s *types.Struct, field int) string {
	key, _, _ := strings.Cut(reflect.StructTag(s.Tag(field)).Get("json"), ",")
	if key == "" {
		return s.Field(field).Name()
	}
	return key
}

func (c *comparison) compareInterface(name string, old *types.Interface, currentType types.Type) {
	current, ok := currentType.Underlying().(*types.Interface)
	if !ok {
		c.report(name, "is no longer an interface")
		return
	}
	isUnexported := func(method *types.Func) bool { return !method.Exported() }
	sealed := slices.ContainsFunc(slices.Collect(old.Methods()), isUnexported)
	if !sealed && current.NumMethods() > old.NumMethods() {
		c.report(name, "asks for more methods")
	}
}

func (c *comparison) compareMethods(name string, old, current types.Type) {
	oldValue := types.NewMethodSet(old)
	currentValue := types.NewMethodSet(current)
	currentAll := allMethods(current)
	for selection := range allMethods(old).Methods() {
		method := selection.Obj()
		if !method.Exported() {
			continue
		}
		methodName := name + "." + method.Name()
		namesake := currentAll.Lookup(nil, method.Name())
		switch {
		case namesake == nil:
			c.report(methodName, "is gone")
		case oldValue.Lookup(nil, method.Name()) != nil && currentValue.Lookup(nil, method.Name()) == nil:
			c.report(methodName, "now needs a pointer")
		default:
			c.compareType(methodName, method.Type(), namesake.Obj().Type())
		}
	}
}

// allMethods includes those with a pointer receiver.
func allMethods(t types.Type) *types.MethodSet {
	if types.IsInterface(t) {
		return types.NewMethodSet(t)
	}
	return types.NewMethodSet(types.NewPointer(t))
}
