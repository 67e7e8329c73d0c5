/* bench_links_mpi MESSAGES, on two ranks: prints the seconds that a round trip of 64 bytes takes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 64 };

static void pass(int rank, int sender, int index) {
    unsigned char buffer[SIZE] = {0};
    if (rank == sender) {
        buffer[0] = buffer[SIZE - 1] = (unsigned char)index;
        MPI_Send(buffer, SIZE, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Recv(buffer, SIZE, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (buffer[0] != (unsigned char)index || buffer[SIZE - 1] != (unsigned char)index)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    int rank, messages = count == 2 ? (int)strtol(arguments[1], NULL, 10) : 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double started_at = 0;
    for (int index = 0; index <= messages; index++) {
        pass(rank, 0, index);
        pass(rank, 1, index);
        started_at = index ? started_at : MPI_Wtime(); /* the first trip warms the connection */
    }
    if (rank == 0)
        printf("%.9f\n", (MPI_Wtime() - started_at) / messages);
    return MPI_Finalize();
}
