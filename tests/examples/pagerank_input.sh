# shellcheck shell=bash
# The forms of edge list that pagerank reads, and those that it refuses.
# shellcheck source=tests/examples/tap.sh
source "${top_srcdir:?}/tests/examples/tap.sh"
# shellcheck source=tests/examples/ranks.sh
source "$top_srcdir/tests/examples/ranks.sh"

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

rest='1 3\n2 3\n3 1\n'
long=$(head -c 300000 /dev/zero | tr '\0' 7)

reads 'tabs and CRLF' '1\t2\r\n1\t3\r\n2\t3\r\n3\t1\r\n'
reads 'CR alone' '1 2\r1 3\r2 3\r3 1\r'
reads 'no final newline' '1 2\n1 3\n2 3\n3 1'
reads 'commas and semicolons' '1,2\n1;3\n2 , 3\n3; 1;\n'
reads 'padding' "  1 \\t  2\\t\\n$rest"
reads 'comments' "# 5 6\\n% 7 8\\n  # it's \"open\\n1,2 # 9\\n$rest#"
reads 'blank lines and empty rows' "\\n \\t\\n1 2\\n,,\\n\"\";\"\"\\n$rest\\n"
reads 'a byte-order mark' "\\xef\\xbb\\xbf1 2\\n$rest"
reads 'a header' "\\xef\\xbb\\xbf# made today\\n\\nsource,target,weight\\n1 2\\n$rest"
check 'and reports it' grep -q 'input:3: note: skipped as a header' err
reads 'a header with digits and spaces' "\"Node 1\";Node 2\\n1 2\\n$rest"
reads 'a header in another script' "из в\\n1 2\\n$rest"
reads "a spreadsheet's separator line" "sep=;\\nfrom;to\\n1;2\\n$rest"
reads 'extra columns' '1 2 0.5 a,b\n1,3,-1,"x ""y"", z"\n2;3;1,5\n3\t1\t5" disk\n'
reads 'quoted numbers' '"1","2"\n"1" "3"\n" 2 ";3\n3,"1"\n'
reads 'leading zeros' "001 02\\n$rest"
reads 'very long lines' "#$long\\n1 2 $long\\n$rest"

rejects 'an empty file' '' ' there are no edges'
rejects 'only comments and a header' '# none\nfrom to\n' ' there are no edges'
rejects 'one column' '1 2\r\n\r\n3\r\n' '3: expected two ids'
rejects 'an empty id' '1,2\n3,,4\n' '2: an id is empty'
rejects 'a negative id' '1 2\n1 -3\n' "2: '-3' is negative"
rejects 'a fraction' '1 2\n1 2.5\n' "2: '2.5' is not an id"
rejects 'an exponent' '1 2\n1.2E+15 2\n' "2: '1.2E+15' is not an id"
rejects 'decimal commas' '1,5;2,5\n' "1: '5;2' is not an id"
rejects 'grouped digits' '1,000\t2,000\n' "1: '000\\x092' is not an id"
rejects '2^63' '1 9223372036854775808\n' "1: '9223372036854775808' is too large"
rejects '2^64 + 1' '18446744073709551617 1\n' "1: '18446744073709551617' is too large"
rejects 'a very long id' "1 $long\\n" "1: '${long:0:40}...' is too large"
rejects 'a second header' 'from to\n1 2\nfrom to\n' "3: 'from' is not an id"
rejects 'columns in another order' 'id,source,target\n0,1,2\n' "1: 'source' is out of place"
rejects 'a column over two lines' '1,2,"a\n3,4,b"\n' '1: a quote is not closed'
rejects 'a NUL byte' '1 2\n1 3\x004\n' '2: a NUL byte'
rejects 'UTF-16' '\xff\xfe1\x00 \x002\x00\n\x00' '1: the file is UTF-16'
rejects 'big-endian UTF-16' '\xfe\xff\x001\x00 \x002' '1: the file is UTF-16'
rejects 'UTF-16 with no mark' '1\x00 \x002\x00' '1: a NUL byte; the file is binary or UTF-16'
rejects 'gzip' '\x1f\x8b\x08\x00' '1: the file is compressed'
rejects 'Matrix Market' '%%MatrixMarket matrix\n3 3 1\n1 2\n' '1: this is a Matrix Market file'
for line in 'x 2' '1 x' '1x 2x' '-1 -2' '1.5 2.5' 'l,2' 'NA,NA' 'oops' '1' ',2' '1|2' '“1” “2”'; do
    rejects "the first line '$line', which is no header" "$line\\n$rest" '1: '
done

check 'a missing file' refuses 1 'absent: No such file' "$pagerank" absent
mkdir folder
check 'a folder' refuses 1 'folder: Is a directory' "$pagerank" folder
check 'standard input is named' refuses 1 'standard input:1: ' "$pagerank" - <<<'1 x'
finish
