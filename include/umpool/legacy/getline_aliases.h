/* Part of aliases.h, which says when it applies. glibc inlines getline as __getdelim. */
__asm__(".set getline, ump_legacy_getline");
__asm__(".set getdelim, ump_legacy_getdelim");
__asm__(".set __getdelim, ump_legacy_getdelim");
