#pragma once

using __half = _Float16;
inline float __half2float(__half v) { return v; }
inline __half __float2half(float v) { return __half(v); }
