#!/bin/sh
# Usage: parts.sh N TABLE [READ OPTION...] FILE...
# Appends files through N psql sessions at once, each with one --part. The PG* variables say where.
# Each part is all or nothing, but the whole is not. ONLY='2 4' runs just those
# parts: the ones that failed, or this machine's share of a load that several divide.
set -eu

case ${1:-} in '' | 0 | *[!0-9]*) set -- ;; esac
if [ $# -lt 3 ]; then
	echo "Usage: $0 N TABLE [READ OPTION...] FILE..." >&2
	exit 1
fi
parts=$1 table=$2
shift 2

# psql cannot pass arguments on to its program, so they travel quoted, in the environment.
words=
for word in --table "$table" "$@"; do
	words="$words '$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g")'"
done
export PGCHUTE_WORDS="$words"

running=
for part in ${ONLY:-$(seq "$parts")}; do
	# Alone, \copy would commit before it sees that the program was killed.
	psql -Xq -v ON_ERROR_STOP=1 -c BEGIN \
		-c "\\copy $table FROM PROGRAM 'eval \"exec pgchute emit --part $part/$parts \$PGCHUTE_WORDS\"' (ENCODING 'UTF8')" -c COMMIT &
	running="$running $part:$!"
done

failed=
for each in $running; do
	wait "${each#*:}" || failed="$failed ${each%:*}"
done
if [ -n "$failed" ]; then
	echo "Not loaded: parts$failed. To load them from the same files, run this again with ONLY='${failed# }'." >&2
	exit 1
fi
