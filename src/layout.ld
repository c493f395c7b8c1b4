/*
 * Linux maps code in pieces of 64 KiB or more. Left in the compiler's order, every piece has something that
 * the daemon runs, and so all of them are resident. This puts the code that it never runs at the end.
 *
 * A pattern matches a module's name in a mangled symbol, and the first match counts. A pattern that is
 * wrong or missing only costs memory, which `BENCH_ONLY=memory` measures.
 */
SECTIONS {
    .text.start : {
        *(.text.*[0-9.]daemon[0-9.]* .text.*3cmd4main* .text.*[0-9.]cli[0-9.]* .text.*IdHash*)
    }
} INSERT BEFORE .text;

SECTIONS {
    .text.commands : {
        *(.text.*[0-9.]attention[0-9.]*)
        *(.text.*[0-9.]board[0-9.]*)
        *(.text.*[0-9.]channel[0-9.]*)
        *(.text.*[0-9.]cmd[0-9.]*)
        *(.text.*[0-9.]fact[0-9.]*)
        *(.text.*[0-9.]fleet[0-9.]*)
        *(.text.*[0-9.]listing[0-9.]*)
        *(.text.*[0-9.]opener[0-9.]*)
        *(.text.*[0-9.]producer[0-9.]*)
    }
    /* The standard library prints a panic's backtrace with these. */
    .text.backtrace : {
        *(.text.*addr2line* .text.*gimli* .text.*miniz_oxide* .text.*rustc_demangle*)
    }
} INSERT AFTER .text;
