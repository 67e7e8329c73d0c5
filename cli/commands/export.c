#include "command.h"

#include <quadlink/model.h>

#include <sys/stat.h>

static const struct poptOption flags[] = {
    QL_OPTION("onnx", QL_FLAG_ONNX, "FILE", "the ONNX file to write (required)"),
    POPT_TABLEEND,
};

static ql_status check_destination(const char *source, const char *path) {
    if (!path || !*path)
        return ql_fail(QL_INVALID, "export needs a file to write; add, say, --onnx model.onnx");
    struct stat from, to;
    if (stat(source, &from) == 0 && stat(path, &to) == 0 && from.st_dev == to.st_dev &&
        from.st_ino == to.st_ino)
        return ql_fail(QL_INVALID, "--onnx %s is the model itself; name another file", path);
    return QL_OK;
}

static int export(const ql_arguments *arguments) {
    const char *source = arguments->operands[0], *path = ql_flag_value(arguments, QL_FLAG_ONNX);
    ql_model *model = NULL;
    ql_status status =
        ql_refuse_folder(arguments, "name the model.json that training left in its run folder");
    if (status == QL_OK)
        status = check_destination(source, path);
    if (status == QL_OK)
        status = ql_model_load(source, &model);
    if (status == QL_OK)
        status = ql_model_export_onnx(model, path);
    ql_model_free(model);
    return ql_exit_status(status);
}

const ql_command ql_command_export = {
    .name = "export",
    .operands = {"MODEL.json"},
    .summary = "write a trained network for other runtimes",
    .details = "Writes an ONNX file that takes the table's own columns, and gives labels with their\n"
               "probabilities, or values in the table's units. The scaling, the categories and the\n"
               "treatment of missing values are inside it.\n\n"
               "    quadlink export runs/flowers-1/model.json --onnx flowers.onnx\n",
    .flags = flags,
    .run = export,
};
