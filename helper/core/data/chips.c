/* GPU chips and their hardware identifiers. Supported architectures are queried from the compiler,
 * so the CUDA versions in ga_chips are used only for GPUARCH_CUDA_VERSION, for compilers that
 * cannot list their architectures, and for hints. */
#include "data.h"

// clang-format off
/* Sorted by compute capability. */
const ga_chip ga_chips[] = {
    /* cc  generation  first  last   a      f      driver renamed Tegra MIG */
    {10,  "Tesla",     1000,  6000,  0,     0,     6050,  0,     false, false},
    {11,  "Tesla",     1000,  6050,  0,     0,     6050,  0,     false, false},
    {12,  "Tesla",     2000,  6050,  0,     0,     6050,  0,     false, false},
    {13,  "Tesla",     2000,  6050,  0,     0,     6050,  0,     false, false},
    {20,  "Fermi",     3000,  8000,  0,     0,     9010,  0,     false, false},
    {30,  "Kepler",    4020,  10020, 0,     0,     11040, 0,     false, false},
    {32,  "Kepler",    6000,  10020, 0,     0,     0,     0,     true,  false},
    {35,  "Kepler",    5000,  11080, 0,     0,     11040, 0,     false, false},
    {37,  "Kepler",    6050,  11080, 0,     0,     11040, 0,     false, false},
    {50,  "Maxwell",   6000,  12090, 0,     0,     13000, 0,     false, false},
    {52,  "Maxwell",   6050,  12090, 0,     0,     13000, 0,     false, false},
    {53,  "Maxwell",   7000,  12090, 0,     0,     0,     0,     true,  false},
    {60,  "Pascal",    8000,  12090, 0,     0,     13000, 0,     false, false},
    {61,  "Pascal",    8000,  12090, 0,     0,     13000, 0,     false, false},
    {62,  "Pascal",    8000,  12090, 0,     0,     0,     0,     true,  false},
    {70,  "Volta",     9000,  12090, 0,     0,     13000, 0,     false, false},
    {72,  "Volta",     10000, 12090, 0,     0,     0,     0,     true,  false},
    {75,  "Turing",    10000, 0,     0,     0,     0,     0,     false, false},
    {80,  "Ampere",    11000, 0,     0,     0,     0,     0,     false, true},
    {86,  "Ampere",    11010, 0,     0,     0,     0,     0,     false, false},
    {87,  "Ampere",    11040, 0,     0,     0,     0,     0,     true,  false},
    {88,  "Ampere",    13000, 0,     0,     0,     0,     0,     true,  false},
    {89,  "Ada",       11080, 0,     0,     0,     0,     0,     false, false},
    {90,  "Hopper",    11080, 0,     12000, 0,     0,     0,     false, true},
    {100, "Blackwell", 12080, 0,     12080, 12090, 0,     0,     false, true},
    {101, "Blackwell", 12080, 12090, 12080, 12090, 0,     110,   true,  true},
    {103, "Blackwell", 12090, 0,     12090, 12090, 0,     0,     false, true},
    {107, "Rubin",     13040, 0,     13040, 13040, 0,     0,     false, true},
    {110, "Blackwell", 13000, 0,     13000, 13000, 0,     0,     true,  true},
    {120, "Blackwell", 12080, 0,     12080, 12090, 0,     0,     false, true},
    {121, "Blackwell", 12090, 0,     12090, 12090, 0,     0,     false, false},
};

/* PCI device ID ranges; the first match applies. Other device IDs require a driver query. */
const ga_pci_range ga_pci_ranges[] = {
    {0x0fc0, 0x0fff, 30},  {0x102d, 0x102d, 37},  {0x1000, 0x103f, 35},  {0x1180, 0x11ff, 30},
    {0x1280, 0x12bf, 35},  {0x1340, 0x13ac, 50},  {0x13b0, 0x13bd, 50},  {0x13c0, 0x143f, 52},
    {0x15f0, 0x15ff, 60},  {0x1617, 0x1667, 52},  {0x174d, 0x179c, 50},  {0x17c0, 0x17ff, 52},
    {0x1b00, 0x1d7f, 61},  {0x1d80, 0x1dff, 70},  {0x1e00, 0x1fff, 75},  {0x2080, 0x20ff, 80},
    {0x2180, 0x21ff, 75},  {0x2200, 0x227f, 86},  {0x2300, 0x23ff, 90},  {0x2400, 0x25ff, 86},
    {0x2680, 0x28ff, 89},  {0x2900, 0x297f, 100}, {0x2b00, 0x2b7f, 110}, {0x2b80, 0x2c7f, 120},
    {0x2d00, 0x2dff, 120}, {0x2e12, 0x2e12, 121}, {0x2f00, 0x2f7f, 120}, {0x3180, 0x31ff, 103},
};

const ga_tegra_chip ga_tegra_chips[] = {
    {"nvidia,tegra124", "Tegra K1", 32}, {"nvidia,tegra210", "Tegra X1", 53},
    {"nvidia,tegra186", "Tegra X2", 62}, {"nvidia,tegra194", "Xavier", 72},
    {"nvidia,tegra234", "Orin", 87},     {"nvidia,tegra264", "Thor", 110},
};
// clang-format on

const int ga_chip_count = GA_ARRAY_LENGTH(ga_chips);
const int ga_pci_range_count = GA_ARRAY_LENGTH(ga_pci_ranges);
const int ga_tegra_chip_count = GA_ARRAY_LENGTH(ga_tegra_chips);
