/* Simulates the gravity between bodies in double precision. */
#include <math.h>

#include "common.h"

enum { BODY_COUNT = 32 };

static struct {
    double position[3], velocity[3], mass;
} bodies[BODY_COUNT];

static void advance_bodies(double interval) {
    for (int a = 0; a < BODY_COUNT; a++) {
        for (int b = a + 1; b < BODY_COUNT; b++) {
            double offset[3], squared_distance = 0.01;
            for (int axis = 0; axis < 3; axis++) {
                offset[axis] = bodies[b].position[axis] - bodies[a].position[axis];
                squared_distance += offset[axis] * offset[axis];
            }
            double scale = interval / (squared_distance * sqrt(squared_distance));
            for (int axis = 0; axis < 3; axis++) {
                bodies[a].velocity[axis] += offset[axis] * scale * bodies[b].mass;
                bodies[b].velocity[axis] -= offset[axis] * scale * bodies[a].mass;
            }
        }
        for (int axis = 0; axis < 3; axis++)
            bodies[a].position[axis] += bodies[a].velocity[axis] * interval;
    }
}

static uint32_t run_benchmark(int size) {
    for (int index = 0; index < BODY_COUNT; index++) {
        bodies[index].mass = 1 + generate_random() % 9;
        for (int axis = 0; axis < 3; axis++)
            bodies[index].position[axis] = generate_random() % 1000 / 50.0;
    }
    while (size--)
        advance_bodies(0.001);
    uint32_t checksum = 0;
    for (int index = 0; index < BODY_COUNT; index++)
        checksum = update_checksum(checksum, (int)(bodies[index].position[0] * 1000));
    return checksum;
}
