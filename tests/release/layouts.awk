# Reads `readelf --debug-dump=info`. Prints the size of each ump_* struct and union, the offset and
# size of its members, and the value of each UMP_* enumerator.

function size_of(type,    bytes, i) {
    if (type in size)
        return size[type]
    if (tag[type] == "pointer_type")
        return pointer_size
    bytes = size_of(type_of[type])
    if (tag[type] == "array_type")
        for (i = 1; i <= children[type]; i++)
            bytes *= count[child[type, i]]
    return bytes
}

# A type without a name is described where it is used.
function print_members(owner, type, base,    i, member, at) {
    for (i = 1; i <= children[type]; i++) {
        member = child[type, i]
        if (tag[member] != "member")
            continue
        at = base + offset[member]
        print owner, "." name[member], "at", at, "size", size_of(type_of[member])
        if (name[type_of[member]] == "")
            print_members(owner, type_of[member], at)
    }
}

function number(text,    value, i) {
    if (text !~ /^0x/)
        return text + 0
    for (i = 3; i <= length(text); i++)
        value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
    return value
}

/Pointer Size:/ { pointer_size = $NF }

/\(DW_TAG_/ {
    split($1, place, /[<>]+/)
    id = "<0x" place[3] ">"
    entry[++entries] = open[place[2]] = id
    parent = open[place[2] - 1]
    child[parent, ++children[parent]] = id
    tag[id] = substr($NF, 9, length($NF) - 9)
}

/DW_AT_name/ { name[id] = $NF }
/DW_AT_type/ { type_of[id] = $NF }
/DW_AT_byte_size/ { size[id] = number($NF) }
/DW_AT_data_member_location/ { offset[id] = number($NF) }
/DW_AT_upper_bound/ { count[id] = number($NF) + 1 }
/DW_AT_count/ { count[id] = number($NF) }
/DW_AT_const_value/ { value_of[id] = number($NF) }

END {
    for (e = 1; e <= entries; e++) {
        id = entry[e]
        if (tag[id] == "enumerator" && name[id] ~ /^UMP_/)
            print name[id], "=", value_of[id]
        if (tag[id] ~ /^(structure|union)_type$/ && name[id] ~ /^ump_/ && (id in size)) {
            print name[id], "size", size[id]
            print_members(name[id], id, 0)
        }
    }
}
