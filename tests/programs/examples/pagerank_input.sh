# shellcheck shell=bash
# The forms of edge list that pagerank reads, and those that it refuses.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/programs/examples/ranks.sh
source "$top_srcdir/tests/programs/examples/ranks.sh"

pagerank=$top_builddir/examples/pagerank

# reads NAME TEXT: TEXT, with backslash escapes, is the triangle.
reads() {
    printf '%b' "$2" >input
    check "reads $1" ranks "$triangle" "$pagerank" input
}

# rejects NAME TEXT MESSAGE: MESSAGE is what follows the file's name.
rejects() {
    printf '%b' "$2" >input
    check "rejects $1" refuses 1 "input:$3" "$pagerank" input
}

# table HEADER ROW: the triangle, with each edge in place of the S and T of ROW.
table() {
    local edge row
    echo "$1"
    for edge in 12 13 23 31; do
        row=${2/S/${edge:0:1}}
        echo "${row/T/${edge:1}}"
    done
}

rest='1 3\n2 3\n3 1\n'
long=$(head -c 300000 /dev/zero | tr '\0' 7)

reads 'tabs and CRLF' '1\t2\r\n1\t3\r\n2\t3\r\n3\t1\r\n'
reads 'CR alone' '1 2\r1 3\r2 3\r3 1\r'
reads 'no final newline' '1 2\n1 3\n2 3\n3 1'
reads 'commas, padded' '1,2\n1,3\n2 , 3\n3, 1,\n'
reads 'padding' "  1   2\\t\\n$rest"
reads 'rows of tabs among rows of spaces' '1\t2\n1 3\n2 \t 3\n3 1\n'
reads 'comments' "# 5 6\\n% 7 8\\n  # it's \"open\\n1 2 # 9, 8\\n#5 6\\n$rest#"
reads 'blank lines and empty rows' "\\n \\t\\n1 2\\n,,\\n\"\";\"\"\\n$rest\\n"
reads 'a byte-order mark' "\\xef\\xbb\\xbf1 2\\n$rest"
reads 'a header' "\\xef\\xbb\\xbf# made today\\n\\nsource target\\n1 2\\n$rest"
check 'and reports it' grep -q 'input:3: note: skipped as a header' err
reads 'a header in another script' "из в\\n1 2\\n$rest"
reads "a spreadsheet's separator line" "sep=;\\n$(table 'from;to' 'S;T')"
reads 'a header with digits and spaces' "$(table '"Node 1";Node 2' 'S;T')"
reads 'extra columns' '1,2,0.5,a b\n1,3,-1,"x ""y"", z"\n2,3,,\n3,1,5" disk,item #3\n'
reads 'quoted numbers' '"1","2"\n"1","3"\n" 2 ",3\n3,"1"\n'
reads 'leading zeros' "001 02\\n$rest"
reads 'very long lines' "#$long\\n$(table '' "S T $long")"
reads "pandas's index" "$(table '\tsource\ttarget' '9\tS\tT')"
reads "pandas's index, before other names" "$(table ',u,v' '9,S,T')"
reads "R's row names" "$(table '"from" "to"' '"9" S T')"
reads "NetworkX's attributes" "1 2 {'w': 1, 'x': 2}\\n1 3 {}\\n2 3 {}\\n3 1 {'w': 1}\\n"
reads 'an id column' "$(table 'id,from_id,to_id' '9,S,T')"
reads 'the target first' "$(table 'TargetId,SourceId' 'T,S')"
reads 'names that are alike' "$(table 'source_name,to,source,from_date' '8,T,S,9')"
reads 'dates that are no ends' "$(table 'u,v,from_date,to_date' 'S,T,8,9')"
reads 'a header in a comment' "$(table '# weight\tdst\tsrc' '9\tT\tS')"
reads 'a comment that is no header' "$(table '# links to a page from another' 'S T')"
reads "SNAP's directed graph" \
    "$(table '# Directed graph (each unordered pair is saved once)\n# Once undirected' 'S T')"
reads 'a graph that is not undirected' "$(table '# This graph is not undirected' 'S T')"

# A path of three vertices, with edges both ways.
for top in '# Undirected graph: a.txt' '% sym unweighted' '# directed: false'; do
    check "'$top' is undirected" ranks '2=18/37 1=19/74 3=19/74' "$pagerank" - <<<"$top"$'\n1 2\n2 3'
done
check "so are the edges that Gephi's Type says are" ranks '2=18/37 1=19/74 3=19/74' \
    "$pagerank" - <<<$'Source,Target,Type\n1,2,Undirected\n2,3,Directed\n3,2,Directed'

rejects 'an empty file' '' ' there are no edges'
rejects 'only comments and a header' '# none\nfrom to\n' ' there are no edges'
rejects 'one column' '1 2\r\n\r\n3\r\n' '3: expected two ids'
rejects 'another separator' '1,2\n3;4\n' '2: expected two ids'
rejects 'a column more' '1 2\n1 005 6\n' '2: expected two ids'
rejects 'a column less' '1 2 9\n3 9\n' '2: expected two ids'
rejects 'a column that the header lacks' 'from to\n1 5 6\n' '2: expected two ids'
rejects 'an empty id' '1,2,9\n3,,4\n' '2: an id is empty'
rejects 'an empty source between tabs' '1\t2\t9\n\t3\t4\n' '2: an id is empty'
rejects 'an empty target between tabs' '1\t2\t9\n3\t\t4\n' '2: an id is empty'
rejects 'a failed formula' '1,2\n#N/A,7\n' "2: '#N/A' is not an id"
rejects 'a broken reference' '1\t2\n#REF!\t7\n' "2: '#REF!' is not an id"
rejects 'a row of totals' 'id,from,to\n0,1,2\nTotal,1,2\n' '3: a row of totals'
rejects 'a negative id' '1 2\n1 -3\n' "2: '-3' is not an id"
rejects 'a fraction' '1 2\n1 2.5\n' "2: '2.5' is not an id"
rejects 'an exponent' '1 2\n1.2E+15 2\n' "2: '1.2E+15' is not an id"
rejects 'decimal commas' '1,5;2,5\n' "1: '5;2' is not an id"
rejects 'grouped digits' '1,000\t2,000\n' "1: '000\\x092' is not an id"
rejects 'digits grouped by a space' '1 005\t6\n' "1: '1 005' is not an id"
rejects '2^63' '1 9223372036854775808\n' "1: '9223372036854775808' is not an id"
rejects '2^64 + 1' '18446744073709551617 1\n' "1: '18446744073709551617' is not an id"
rejects 'a very long id' "1 $long\\n" "1: '${long:0:40}' is not an id"
rejects 'a second header' 'from to\n1 2\nfrom to\n' "3: 'from' is not an id"
for header in id,a,b target,a,b a,weight,b; do
    rejects "the header $header" "$header\\n0,1,2\\n" '1: the header leaves the columns in doubt'
done
rejects 'a column over two lines' '1,2,"a\n3,4,b"\n' '1: a quote is not closed'
rejects 'a NUL byte' '1 2\n1 3\x004\n' '2: a NUL byte'
rejects 'UTF-16' '\xff\xfe1\x00 \x002\x00\n\x00' '1: a NUL byte; the file is compressed, binary or UTF-16'
rejects 'gzip' '\x1f\x8b\x08\x00' '1: a NUL byte; the file is compressed'
rejects 'Matrix Market' '%%MatrixMarket matrix\n3 3 1\n1 2\n' '1: this is a Matrix Market'
rejects 'two kinds of vertex with the same ids' '% bip unweighted\n1 1\n' '1: this is a Matrix'
for line in 'x 2' '1 x' '1x 2x' '-1 -2' '1.5 2.5' 'l,2' 'NA,NA' 'oops' '1' ',2' '1|2' '“1” “2”'; do
    rejects "the first line '$line', which is no header" "$line\\n$rest" '1: '
done

check 'a missing file' refuses 1 'absent: No such file' "$pagerank" absent
mkdir folder
check 'a folder' refuses 1 'folder: Is a directory' "$pagerank" folder
check 'standard input is named' refuses 1 'standard input:1: ' "$pagerank" - <<<'1 x'
finish
