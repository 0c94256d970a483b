package tests

import "testing"

func TestHiveKeysGetColumns(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"Sales Year=2023/zip=007/kind=a/lot=1/a.csv": "id,kind\n1,a\n",
		"Sales Year=2024/zip=100/kind=b/lot=2/a.csv": "id,kind\n2,b\n",
	})
	for name, load := range map[string]loader{"load": loadBySQL, "client": loadByClient} {
		t.Run(name, func(t *testing.T) {
			s := newDatabase(t, "CREATE TABLE t (id int)")
			if r := load(s, dir+"/**", byFolders, args{"add_columns": "true", "filter": "lot <> '3'"}); r.err != nil {
				t.Fatal(r.err)
			}
			s.want("TABLE t ORDER BY id", "1|2023|007|a", "2|2024|100|b")
			s.want("SELECT sum(sales_year) FROM t", "4047")
		})
	}
}
