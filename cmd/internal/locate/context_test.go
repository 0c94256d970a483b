package locate

import (
	"strings"
	"testing"
)

// wordings are the shapes of the translations, with marks for the table, row number, column and value.
var wordings = []struct{ row, column, value string }{
	{"COPY <T>, line <N>", ", column <C>", `: "<V>"`},
	{"COPY <T>, Zeile <N>", ", Spalte <C>", ": »<V>«"},
	{"COPY <T>, línea <N>", ", columna <C>", ": «<V>»"},
	{"COPY <T>, ligne <N>", ", colonne <C>", " : « <V> »"},
	{"COPY <T>, ligne <N>", ", colonne <C>", "\u00a0: « <V> »"},
	{"COPY <T>, строка <N>", ", столбец <C>", `: "<V>"`},
	{"COPY <T>, ხაზი <N>", ", სვეტი <C>", `: "<V>"`},
	{"COPY <T>, 行 <N>", ", 列 <C>", `: "<V>"`},
	{"COPY <T>，行 <N>", "，列 <C>", `："<V>"`},
	{"<T>のCOPY、行 <N>", "、列 <C>", `: "<V>"`},
	{"<T> 복사, <N>번째 줄", ", <C> 열", `: "<V>"`},
	{"COPY <T>, <N>행", ", <C> 열", ": null 입력"},
	{"<T> ??, <N>?? ?", ", <C> ?", `: "<V>"`},
}

func TestInContext(t *testing.T) {
	columns := []string{"id", "id 2", "column", "열", "a, b", "a: b", "a", "7", "two\nlines"}
	for _, w := range wordings {
		for _, table := range []string{"t", "t2", "a, line 9", "COPY", "표"} {
			for _, column := range columns {
				fill := strings.NewReplacer("<T>", table, "<N>", "502", "<C>", column, "<V>", "1, column id: 5").Replace
				for context, want := range map[string]string{
					w.row: "", w.row + w.value: "", w.row + w.column: column, w.row + w.column + w.value: column,
				} {
					const trigger = "<T>2, 3\n<T> AS x, 4\nPL/pgSQL function f() line 5 at RAISE\n"
					const caller = "\nSQL statement \"COPY <T> (a, b1) FROM PROGRAM 'x'\""
					for _, context := range []string{fill(context), fill(trigger + context + caller)} {
						row, got := Failure{Table: table, Context: context}.InContext(columns)
						if row != 502 || got != want {
							t.Fatalf("%q gives row %d, column %q", context, row, got)
						}
					}
				}
			}
		}
	}
}

func TestContextWithNoRow(t *testing.T) {
	for _, context := range []string{"", "COPY t2, line 3", "COPY t (a, b1) FROM STDIN", "t, 3", "COPY t,\n3"} {
		if row, _ := (Failure{Table: "t", Context: context}).InContext(nil); row != 0 {
			t.Errorf("%q gives row %d", context, row)
		}
	}
}
