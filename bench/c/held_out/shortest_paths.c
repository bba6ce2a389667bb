/* Dijkstra's algorithm on a sparse graph, with a binary heap. */
#include "../common.h"

enum { VERTEX_COUNT = 20000, DEGREE = 6 };

typedef struct {
    uint32_t distance;
    int vertex;
} Item;

static Item edges[VERTEX_COUNT][DEGREE], heap[VERTEX_COUNT * DEGREE + 2];
static uint32_t distances[VERTEX_COUNT];
static int heap_size;

static void push_item(Item item) {
    int index = ++heap_size;
    for (; index > 1 && heap[index / 2].distance > item.distance; index /= 2)
        heap[index] = heap[index / 2];
    heap[index] = item;
}

static Item pop_item(void) {
    Item minimum = heap[1], last = heap[heap_size--];
    int index = 1;
    for (int child = 2; child <= heap_size; index = child, child *= 2) {
        if (child < heap_size && heap[child + 1].distance < heap[child].distance)
            child++;
        if (heap[child].distance >= last.distance)
            break;
        heap[index] = heap[child];
    }
    heap[index] = last;
    return minimum;
}

static uint32_t run_benchmark(int size) {
    uint32_t checksum = 0;
    for (int vertex = 0; vertex < VERTEX_COUNT; vertex++)
        for (int index = 0; index < DEGREE; index++) {
            edges[vertex][index].distance = 1 + generate_random() % 100;
            edges[vertex][index].vertex = generate_random() % VERTEX_COUNT;
        }
    while (size--) {
        memset(distances, 255, sizeof distances);
        distances[size] = 0;
        push_item((Item){0, size});
        while (heap_size) {
            Item item = pop_item();
            if (item.distance > distances[item.vertex])
                continue;
            checksum += item.distance;
            for (const Item *edge = edges[item.vertex]; edge < edges[item.vertex] + DEGREE; edge++)
                if (item.distance + edge->distance < distances[edge->vertex]) {
                    distances[edge->vertex] = item.distance + edge->distance;
                    push_item((Item){distances[edge->vertex], edge->vertex});
                }
        }
    }
    return checksum;
}
