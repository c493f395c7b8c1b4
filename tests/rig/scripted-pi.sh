# shellcheck shell=sh
# A producer ($1) whose facts a test writes to a pipe ($2). Like the extension, this replies to what is only asked.
"$1" produce <"$2" | tee "$2.out" | grep --line-buffered -oE '^\{"type":"(knock|read|dialog)","id":[0-9]+' |
  while read -r request; do
    printf '{"type":"reply","is_alive":true,%s}\n' "${request#*,}" 1<>"$2"
  done
