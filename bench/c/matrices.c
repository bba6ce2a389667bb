/* Multiplies integer matrices, and computes all shortest paths in the product. */
#include "common.h"

enum { ORDER = 120 };

static int left[ORDER][ORDER], right[ORDER][ORDER], distances[ORDER][ORDER];

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    while (size--) {
        for (int row = 0; row < ORDER; row++)
            for (int column = 0; column < ORDER; column++) {
                left[row][column] = generate_random() % 100;
                right[row][column] = generate_random() % 100;
            }
        for (int row = 0; row < ORDER; row++)
            for (int column = 0; column < ORDER; column++) {
                int sum = 0;
                for (int index = 0; index < ORDER; index++)
                    sum += left[row][index] * right[index][column];
                distances[row][column] = sum % 1000;
            }
        for (int via = 0; via < ORDER; via++)
            for (int row = 0; row < ORDER; row++)
                for (int column = 0; column < ORDER; column++)
                    if (distances[row][via] + distances[via][column] < distances[row][column])
                        distances[row][column] = distances[row][via] + distances[via][column];
        checksum = update_checksum(checksum, distances[size % ORDER][7]);
    }
    return checksum;
}
