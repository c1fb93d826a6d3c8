#include "value.h"

int project_plain() { return VALUE + PLAIN * SCALE + WRAPPED; }
