/* TensorFlow's StridedSlice, for elements of any size and inputs with any strides. */

#include <stdint.h>
#include <string.h>

enum { MOST_AXES = 64 };

typedef struct {
  uint32_t begin, end, ellipsis, new_axis, shrink_axis;
} Masks;

/* Which elements of a tensor to read. The offset and the strides are in bytes. */
typedef struct {
  int64_t rank, offset, shape[MOST_AXES], strides[MOST_AXES];
} View;

static int has_bit(uint32_t mask, int64_t position) { return mask >> position & 1; }

static void add_axis(View *view, int64_t length, int64_t stride) {
  view->shape[view->rank] = length;
  view->strides[view->rank++] = stride;
}

/* Walking back, a bound may be -1, which is just before the front. */
static int64_t clamp(int64_t bound, int64_t length, int64_t step) {
  int64_t low = step > 0 ? 0 : -1, high = length + low;
  if (bound < 0) bound += length;
  return bound < low ? low : bound > high ? high : bound;
}

/* Work out the result's view of `data`. The arguments must be valid. */
void select_view(const View *data, int64_t count, const int64_t *begin, const int64_t *end,
                 const int64_t *steps, const Masks *masks, View *result) {
  int64_t axis = 0;
  result->rank = result->offset = 0;
  for (int64_t i = 0; i < count; i++) {
    if (has_bit(masks->ellipsis, i)) {
      int64_t later = 0; /* the axes that the positions after it take */
      for (int64_t j = i + 1; j < count; j++) later += !has_bit(masks->new_axis, j);
      for (; axis < data->rank - later; axis++)
        add_axis(result, data->shape[axis], data->strides[axis]);
    } else if (has_bit(masks->new_axis, i)) {
      add_axis(result, 1, 0);
    } else {
      int64_t length = data->shape[axis], stride = data->strides[axis++], step = steps[i];
      if (has_bit(masks->shrink_axis, i)) {
        result->offset += (begin[i] < 0 ? begin[i] + length : begin[i]) * stride;
        continue;
      }
      int64_t front = step > 0 ? 0 : length - 1, behind = step > 0 ? length : -1;
      int64_t first = has_bit(masks->begin, i) ? front : clamp(begin[i], length, step);
      int64_t stop = has_bit(masks->end, i) ? behind : clamp(end[i], length, step);
      /* Written so that a step near the limits of int64 overflows nothing. */
      int64_t reach = stop - first - (step > 0 ? 1 : -1);
      int64_t kept = (step > 0 ? stop > first : stop < first) ? reach / step + 1 : 0;
      result->offset += first * stride;
      add_axis(result, kept, kept > 1 ? step * stride : 0);
    }
  }
  for (; axis < data->rank; axis++) add_axis(result, data->shape[axis], data->strides[axis]);
}

static char *copy_from_axis(const View *view, int64_t axis, const char *in, int64_t size,
                            char *out) {
  if (axis == view->rank) return (char *)memcpy(out, in, size) + size;
  for (int64_t i = 0; i < view->shape[axis]; i++)
    out = copy_from_axis(view, axis + 1, in + i * view->strides[axis], size, out);
  return out;
}

/* Copy what the view selects to `out`, in order. An element has `size` bytes. */
void copy_view(const View *view, const char *data, int64_t size, char *out) {
  copy_from_axis(view, 0, data + view->offset, size, out);
}
