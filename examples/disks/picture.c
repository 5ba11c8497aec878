#include "picture.h"

#include "examples/example.h"

#include <math.h>

/* A disk that crosses an edge shows at the opposite one too. */
static void draw_disk(FILE *file, struct point centre, double radius)
{
    for (int row = -1; row <= 1; row++) {
        for (int column = -1; column <= 1; column++) {
            const double x = centre.x * 0x1p-32 + column, y = centre.y * 0x1p-32 + row;

            if (fmax(fabs(x - 0.5), fabs(y - 0.5)) < 0.5 + radius)
                fprintf(file, "<circle cx=\"%.7f\" cy=\"%.7f\" r=\"%.7f\"/>\n", x, y, radius);
        }
    }
}

void write_picture(const char *path, const struct model *model, struct ump_view view)
{
    const double radius = sqrt((double)model->contact) * 0x1p-32 / 2;
    FILE *file = fopen(path, "w");

    if (!file)
        err(EXIT_FAILURE, "cannot write '%s'", path);
    fputs("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"800\" height=\"800\" "
          "viewBox=\"0 0 1 1\" fill=\"steelblue\">\n"
          "<rect width=\"1\" height=\"1\" fill=\"white\"/>\n",
          file);
    for (ump_ref disk = 1; disk <= model->disks; disk++)
        draw_disk(file, UMP_VIEW_AT(const struct node, view, disk)->centre, radius);
    fputs("</svg>\n", file);

    const bool failed = ferror(file);

    if (fclose(file) != 0 || failed)
        err(EXIT_FAILURE, "cannot write '%s'", path);
}
