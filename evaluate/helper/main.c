#include "helper/roles.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
    if (argc != 1)
        return EXIT_FAILURE;
    prctl(PR_SET_NAME, argv[0]); /* or ps and top would show the name of a descriptor */
    if (strcmp(argv[0], QL_WARDEN_NAME) == 0)
        ql_warden_main();
    if (strcmp(argv[0], QL_LOADER_NAME) == 0)
        ql_loader_main();
    return EXIT_FAILURE;
}
