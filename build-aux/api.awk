# usage: awk -f api.awk HEADER...
# Writes docs/api.md. Names that end in "_" are private, and bodies are left out.

BEGIN {
    print "# API\n"
    print "This page is generated from the headers. `<umpool.h>` includes all that plain C needs."
}

function words(line) {
    sub(/^ ?\/?\*+\/? ?/, "", line)
    sub(/ *\*\/$/, "", line)
    sub(/^@return /, "Returns ", line)
    return escape(line)
}

# Markdown would read "*" and "<", outside code spans.
function escape(line,    count, part, i) {
    count = split(line, part, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2)
            gsub(/[*<]/, "\\\\&", part[i])
        line = i > 1 ? line "`" part[i] : part[i]
    }
    return line
}

function is_private(line) {
    if (line ~ /^#define/)
        return line ~ /^#define (UMPOOL_|[A-Za-z0-9_]*_([ (]|$))/
    if (line ~ /^(struct|enum|union) [a-z_]+ *[{;]/)
        return line ~ /_ *[{;]/ || line !~ / ump_/
    return line ~ /^[^(]*_\(/ || line !~ /ump_/
}

function flush() {
    if (code != "")
        printf "\n```c\n%s```\n%s", code, text == "" ? "" : "\n" text
    code = text = ""
}

function keep(line) {
    if (!hidden)
        code = code line "\n"
}

FNR == 1 {
    flush()
    name = FILENAME
    sub(/.*include\//, "", name)
    printf "\n## `<%s>`\n\n", name
    state = "intro"
}

state == "intro" || state == "doc" || state == "comment" || (state == "" && /^\/\*/) {
    if (state == "") {
        state = /^\/\*\*/ ? "doc" : "comment"
        if (state == "doc")
            flush()
    }
    if (state == "intro" && $0 !~ /^ ?(\/\*|\*\/)$/)
        print words($0)
    if (state == "doc" && $0 !~ /^ ?(\/\*\*|\*\/)$/)
        text = text words($0) "\n"
    if (/\*\/$/)
        state = ""
    next
}

state == "macro" { state = /\\$/ ? "macro" : ""; next }
state == "body" { state = /^}/ ? "" : "body"; next }

state == "type" {
    if ($0 != "" && $0 !~ /^ +\/\* / && $0 !~ /_(\[[^]]*\])?;/)
        keep($0)
    state = /^}/ ? "" : "type"
    next
}

state == "function" {
    if (/^{/) {
        sub(/\)\n$/, ");\n", code)
        state = "body"
    } else {
        sub(/^ +/, "    ")
        keep($0)
        state = /;$/ ? "" : "function"
    }
    next
}

/^$/ { if (text != "") flush(); next }

/^#define/ {
    hidden = is_private($0) || defined[$2]++
    state = /\\$/ ? "macro" : ""
    if (match($0, /^#define [A-Za-z0-9_]+\([^)]*\)/))
        $0 = substr($0, 1, RLENGTH)
    sub(/ *\\$/, "")
    keep($0)
    next
}

/^namespace/ { state = "namespace" }
state == "namespace" { state = /^} \/\/ namespace/ ? "" : "namespace"; next }
/^#/ || /^UMP_(BEGIN|END)_C_/ { next }

{
    sub(/^(UMP_EXTERN_C_ )?(UMP_API|UMP_HOT_API_|UMP_INLINE_|UMP_ALWAYS_INLINE_|static inline) /, "")
    hidden = is_private($0)
    keep($0)
    state = /{$/ ? "type" : /;( *\/\*.*)?$/ ? "" : "function"
}

END { flush() }
