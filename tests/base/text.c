/* Text that the library writes. */
#include "base/text.h"
#include "base/json.h"

#include "tests/support/check.h"

CASE(json_strings)
{
    static const char *const rows[][2] = {
        { "", "\"\"" },
        { "a/b %s\x7f", "\"a/b %s\x7f\"" },
        { "\"},{\\", "\"\\\"},{\\\\\"" },
        { "\x01\t\n\x1f", "\"\\u0001\\u0009\\u000a\\u001f\"" },
        /* The first and last code point of each length */
        { "\xc2\x80\xdf\xbf", "\"\xc2\x80\xdf\xbf\"" },
        { "\xe0\xa0\x80\xef\xbf\xbf", "\"\xe0\xa0\x80\xef\xbf\xbf\"" },
        { "\xf0\x90\x80\x80\xf4\x8f\xbf\xbf", "\"\xf0\x90\x80\x80\xf4\x8f\xbf\xbf\"" },
        /* Latin-1, a stray continuation, cut short, overlong, a surrogate, past U+10FFFF */
        { "caf\xe9\"", "\"caf\\ufffd\\\"\"" },
        { "\x80\xff", "\"\\ufffd\\ufffd\"" },
        { "\xe2\x82", "\"\\ufffd\\ufffd\"" },
        { "\xc0\xa2", "\"\\ufffd\\ufffd\"" },
        { "\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"" },
        { "\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\"" },
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char written[64];
        FILE *file = fmemopen(written, sizeof written, "w");

        require(file, "fmemopen failed");
        ump_write_json_string(file, rows[i][0]);
        assert_int_equal(fclose(file), 0);
        assert_string_equal(written, rows[i][1]);
    }
}

CASE(sizes_in_words)
{
    static const struct {
        uint64_t bytes;
        const char *text;
    } rows[] = { { 0, "0 B" },        { 1023, "1023 B" },     { 1024, "1 KiB" },
                 { 1536, "1.5 KiB" }, { 64 << 20, "64 MiB" }, { UINT64_MAX, "16 EiB" } };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(ump_size_text(rows[i].bytes).text, rows[i].text);
}

CASE_FILE("text", ALWAYS(json_strings), ALWAYS(sizes_in_words))

int main(int argc, char **argv)
{
    return run_suite(NULL, argc, argv);
}
