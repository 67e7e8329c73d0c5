#include "command.h"

int main(int argc, char **argv) {
    return ql_cli_main(argc, (const char **)argv);
}
