/* Reads a count and that many numbers, and prints them in order with their mean and standard deviation.
 * runtime.c gives the compiler command.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

int main(void) {
    int count;
    if (scanf("%d", &count) != 1 || count < 1) {
        puts("The input must start with a positive count.");
        return 1;
    }
    double *numbers = calloc(count, sizeof *numbers);
    if (numbers == NULL) {
        printf("There is no memory for %d numbers.\n", count);
        return 1;
    }
    double sum = 0;
    for (int index = 0; index < count; index++) {
        if (scanf("%lf", &numbers[index]) != 1) {
            printf("Number %d is missing.\n", index + 1);
            return 1;
        }
        sum += numbers[index];
    }
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    double mean = sum / count;
    double squared_deviations = 0;
    for (int index = 0; index < count; index++) {
        printf("%g\n", numbers[index]);
        squared_deviations += (numbers[index] - mean) * (numbers[index] - mean);
    }
    printf("mean %.3f, standard deviation %.3f\n", mean, sqrt(squared_deviations / count));
    free(numbers);
    return 0;
}
