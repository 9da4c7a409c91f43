// Tests whether a hand-written prototype is ABI-compatible with the library's declaration. C++17.
#include <type_traits>

// An integer type is compatible with any integer or enum type of the same size.
template <class Declared, class Actual>
constexpr bool is_abi_compatible =
    std::is_integral_v<Declared> && (std::is_integral_v<Actual> || std::is_enum_v<Actual>) &&
    sizeof(Declared) == sizeof(Actual);
template <> inline constexpr bool is_abi_compatible<void, void> = true;

// A declared void * matches a pointer to anything.
template <class Declared, class Actual> constexpr bool is_pointee_compatible() {
  if constexpr (std::is_void_v<Declared>)
    return true;
  else
    return is_abi_compatible<std::remove_cv_t<Declared>, std::remove_cv_t<Actual>>;
}
template <class Declared, class Actual>
constexpr bool is_abi_compatible<Declared *, Actual *> = is_pointee_compatible<Declared, Actual>();

// Comparing function types with different parameter counts is a compile error.
template <class Declared, class Actual, class... DeclaredParameters, class... ActualParameters>
constexpr bool is_abi_compatible<Declared(DeclaredParameters...), Actual(ActualParameters...)> =
    is_abi_compatible<Declared, Actual> &&
    (is_abi_compatible<DeclaredParameters, ActualParameters> && ...);
