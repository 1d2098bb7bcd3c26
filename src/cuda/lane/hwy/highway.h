// A GPU's thread as one more of Highway's targets, whose vectors have one lane. The files `*_device.cpp` find
// this in place of Highway, and so compile the very formulas of the CPU's vector code. It has the operations
// that those use.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "cuda/portable.hpp"

#ifdef __CUDACC__
#pragma nv_diag_suppress 1675  // "GCC unroll": nvcc unrolls those loops unasked.
#endif

#define HWY_NAMESPACE one_lane
#define HWY_ONCE 0
#define HWY_INLINE RHOFLOW_SHARED inline
#define HWY_ALIGN
#define HWY_ATTR
#define HWY_BEFORE_NAMESPACE() static_assert(true)
#define HWY_AFTER_NAMESPACE() static_assert(true)

namespace hwy::HWY_NAMESPACE {

template <class T>
struct Lane {
  using Number = T;
};
template <class T, int kMostLanes>
using CappedTag = Lane<T>;
template <class T, class Tag>
using Rebind = Lane<T>;
template <class Tag>
using RebindToSigned = Lane<std::int64_t>;
template <class Tag>
using RebindToUnsigned = Lane<std::uint64_t>;
template <class Tag>
using Vec = typename Tag::Number;
template <class V>
using DFromV = Lane<V>;
template <class Tag>
using TFromD = typename Tag::Number;
template <class Tag>
using Mask = bool;

// clang-format off
template <class T> HWY_INLINE constexpr int MaxLanes(Lane<T> /*tag*/) { return 1; }

HWY_INLINE double Abs(double a) { return std::fabs(a); }
HWY_INLINE double Neg(double a) { return -a; }
HWY_INLINE double Sqrt(double a) { return std::sqrt(a); }
HWY_INLINE double Mul(double a, double b) { return a * b; }
HWY_INLINE double Div(double a, double b) { return a / b; }
HWY_INLINE double Min(double a, double b) { return a < b ? a : b; }
HWY_INLINE double Max(double a, double b) { return a > b ? a : b; }
HWY_INLINE double CopySign(double size, double sign) { return std::copysign(size, sign); }
HWY_INLINE double MulAdd(double a, double b, double c) { return a * b + c; }
HWY_INLINE double MulSub(double a, double b, double c) { return a * b - c; }
HWY_INLINE double NegMulAdd(double a, double b, double c) { return c - a * b; }
template <class T> HWY_INLINE T Add(T a, T b) { return a + b; }
template <class T> HWY_INLINE T Sub(T a, T b) { return a - b; }

HWY_INLINE bool Eq(double a, double b) { return a == b; }
HWY_INLINE bool Lt(double a, double b) { return a < b; }
HWY_INLINE bool Le(double a, double b) { return a <= b; }
HWY_INLINE bool Gt(double a, double b) { return a > b; }
HWY_INLINE bool Ge(double a, double b) { return a >= b; }
HWY_INLINE bool And(bool a, bool b) { return a && b; }
HWY_INLINE bool AndNot(bool a, bool b) { return !a && b; }
HWY_INLINE bool Or(bool a, bool b) { return a || b; }
template <class T> HWY_INLINE bool RebindMask(Lane<T> /*tag*/, bool mask) { return mask; }
template <class T> HWY_INLINE T IfThenElse(bool mask, T yes, T no) { return mask ? yes : no; }
template <class T> HWY_INLINE T IfThenElseZero(bool mask, T yes) { return mask ? yes : 0; }
template <class T> HWY_INLINE T IfThenZeroElse(bool mask, T no) { return mask ? 0 : no; }

template <class T> HWY_INLINE T Zero(Lane<T> /*tag*/) { return 0; }
template <class T> HWY_INLINE T Set(Lane<T> /*tag*/, typename Lane<T>::Number value) { return value; }
template <class T> HWY_INLINE T Load(Lane<T> /*tag*/, const T* from) { return *from; }
template <class T> HWY_INLINE T LoadU(Lane<T> /*tag*/, const T* from) { return *from; }
template <class T> HWY_INLINE T PromoteTo(Lane<T> /*tag*/, float a) { return a; }
template <class T> HWY_INLINE T GatherIndex(Lane<T> /*tag*/, const T* from, std::int64_t place) { return from[place]; }
template <class T> HWY_INLINE T SumOfLanes(Lane<T> /*tag*/, T a) { return a; }
template <class T> HWY_INLINE T GetLane(T a) { return a; }
template <class T> HWY_INLINE void Store(T a, Lane<T> /*tag*/, T* to) { *to = a; }
template <class T> HWY_INLINE void StoreU(T a, Lane<T> /*tag*/, T* to) { *to = a; }
template <class T> HWY_INLINE void StoreMaskBits(Lane<T> /*tag*/, bool mask, std::uint8_t* to) { *to = mask ? 1 : 0; }
template <int kBits, class T> HWY_INLINE T ShiftLeft(T a) { return a << kBits; }
// clang-format on

template <class T, class From>
HWY_INLINE T BitCast(Lane<T> /*tag*/, From from) {
  T to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace hwy::HWY_NAMESPACE
