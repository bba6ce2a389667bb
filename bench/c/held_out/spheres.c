/* Traces reflected rays among spheres in single precision. */
#include <math.h>

#include "../common.h"

enum { SPHERE_COUNT = 12 };

typedef struct {
    float x, y, z;
} Vector;

static Vector centers[SPHERE_COUNT];

static float multiply_vectors(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static Vector add_scaled(Vector a, Vector b, float scale) {
    return (Vector){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

static float trace_ray(Vector origin, Vector direction, int depth) {
    float nearest_distance = 1e9f;
    int nearest = -1;
    for (int index = 0; index < SPHERE_COUNT; index++) {
        Vector offset = add_scaled(centers[index], origin, -1);
        float projection = multiply_vectors(offset, direction);
        float discriminant = projection * projection - multiply_vectors(offset, offset) + 1;
        float distance = discriminant > 0 ? projection - sqrtf(discriminant) : -1;
        if (distance > 0.001f && distance < nearest_distance) {
            nearest_distance = distance;
            nearest = index;
        }
    }
    if (nearest < 0 || !depth)
        return 0.5f + 0.5f * direction.y;
    Vector point = add_scaled(origin, direction, nearest_distance);
    Vector normal = add_scaled(point, centers[nearest], -1);
    Vector reflection = add_scaled(direction, normal, -2 * multiply_vectors(direction, normal));
    return 0.3f * fabsf(normal.x) + 0.7f * trace_ray(point, reflection, depth - 1);
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    Vector origin = {0, 0, 0};
    for (int index = 0; index < SPHERE_COUNT; index++)
        centers[index] = (Vector){index % 4 * 2.2f - 3.3f, index / 4 * 2.2f - 2.2f, 7 + index % 3};
    for (int row = 0; row < size; row++)
        for (int column = 0; column < size; column++) {
            Vector pixel = {(float)column / size - 0.5f, (float)row / size - 0.5f, 1};
            Vector direction = add_scaled(origin, pixel, 1 / sqrtf(multiply_vectors(pixel, pixel)));
            checksum = update_checksum(checksum, (int)(255 * trace_ray(origin, direction, 4)));
        }
    return checksum;
}
