#include "shapes.h"

#include <umpool/kernel.h>

/* A misaligned node gets the wrong salt. The volatile stops the compiler assuming the answer. */
#define DEFINE_SHAPE(size, align)                                                      \
    UMP_MAP(stir_##size##_##align, struct node_##size##_##align, node, uint32_t, salt) \
    {                                                                                  \
        volatile uintptr_t address = (uintptr_t)node;                                  \
        stir(node->word, (size) / 4, UMP_SELF, salt + (uint32_t)(address % (align)));  \
    }
FOR_SHAPES(DEFINE_SHAPE)

UMP_EACH(stir_each, struct node_44_4, node, uint32_t, salt)
{
    stir(node->word, sizeof node->word / 4, UMP_SELF, salt);
}

UMP_MAP(look, const struct node_44_4, node, uint32_t, index)
{
    (void)*(const volatile uint32_t *)&node->word[index];
}
