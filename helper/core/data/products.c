/* GPU product names, and the token lists used to parse them. */
#include "data.h"

/* A product name is its distinguishing tokens joined by '_', such as "quadro_rtx_6000". At most one
 * token, the model, contains digits. A product listed in several rows maps to the compute
 * capabilities of all those rows. Each row begins with its chip code names. */
const ga_product_row ga_products[] = {
    {20,
     "gf100 gf104 gf106 gf108 gf110 gf114 gf116 gf117 gf119 c2050 c2070 c2075 m2050 m2070 m2075 "
     "m2090 quadro_2000 quadro_4000 quadro_5000 quadro_6000 gtx_450 gtx_460 gtx_465 gtx_470 "
     "gtx_480 gtx_550 gtx_555 gtx_560 gtx_570 gtx_580 gtx_590 gtx_630 gtx_640 gtx_645 gtx_710 "
     "gtx_730 gtx_640m gtx_670m gtx_675m gtx_710m gtx_720m gtx_820m"},
    {30,
     "gk104 gk106 gk107 k1 k2 k8 k10 k340 k520 k420 k600 k2000 k4000 k4200 k5000 k500m k1000m "
     "k1100m k2000m k2100m k3000m k3100m k4000m k4100m k5000m k5100m nvs_510 quadro_410 gtx_630 "
     "gtx_640 gtx_645 gtx_650 gtx_660 gtx_670 gtx_680 gtx_690 gtx_720 gtx_730 gtx_740 gtx_760 "
     "gtx_770 gtx_640m gtx_645m gtx_650m gtx_660m gtx_670m gtx_675m gtx_680m gtx_710m gtx_730m "
     "gtx_740m gtx_745m gtx_750m gtx_755m gtx_760m gtx_765m gtx_770m gtx_775m gtx_780m gtx_820m "
     "gtx_860m gtx_870m gtx_880m"},
    {32, "gk20a tk1 tegra_k1"},
    {35,
     "gk110 gk110b gk180 gk208 gk208b k20 k20c k20m k20s k20x k20xm k40 k40c k40d k40m k40s "
     "k40st k40t k5200 k6000 k510m k610m gtx_630 gtx_635 gtx_640 gtx_710 gtx_720 gtx_730 gtx_780 "
     "gtx_710m gtx_720m gtx_730m gtx_735m gtx_740m gtx_825m gtx_910m gtx_920m gtx_titan "
     "titan_black titan_z gtx_titan_black gtx_titan_z"},
    {37, "gk210 k80"},
    {50, "gm107 gm108 m10 k620 k1200 k2200 k620m k2200m m500m m520 m600m m620 m1000m m1200 m2000m "
         "nvs_810 gtx_745 gtx_750 gtx_830m gtx_840m gtx_845m gtx_850m gtx_860m gtx_920m gtx_930m "
         "gtx_940m gtx_945m gtx_950m gtx_960m mx110 mx130"},
    {52, "gm200 gm204 gm206 m4 m6 m40 m60 m2000 m2200 m4000 m5000 m5500 m6000 m3000m m4000m m5000m "
         "gtx_950 gtx_960 gtx_970 gtx_980 gtx_965m gtx_970m gtx_980m gtx_titan_x titan_x"},
    {53, "gm20b nano tx1 tegra_x1 maxwell_tegra"},
    {60, "gp100 p100"},
    {61, "gp102 gp104 gp106 gp107 gp108 p4 p6 p10 p40 p400 p500 p520 p600 p620 p1000 p2000 p2200 "
         "p3000 p3200 p4000 p4200 p5000 p5200 p6000 p102 p104 p106 gtx_1010 gtx_1030 gtx_1050 "
         "gtx_1060 gtx_1070 gtx_1080 titan_x titan_xp mx150 mx230 mx250 mx330 mx350"},
    {62, "gp10b tx2 tx2i tegra_x2 pascal_tegra"},
    {70, "gv100 v100 pg500 pg503 titan_v"},
    {72, "gv11b xavier volta_tegra"},
    {75,
     "tu102 tu104 tu106 tu116 tu117 t4 t4g t10 t40 t400 t500 t550 t600 t1000 t1200 t2000 "
     "gtx_1630 gtx_1650 gtx_1660 rtx_2060 rtx_2070 rtx_2080 titan_rtx quadro_rtx_3000 "
     "quadro_rtx_4000 quadro_rtx_5000 quadro_rtx_6000 quadro_rtx_8000 rtx_3000 rtx_4000 rtx_5000 "
     "rtx_6000 rtx_8000 mx450 mx550 cmp_30hx cmp_40hx cmp_50hx"},
    {80, "ga100 a30 a30x a100 a800 ax800 pg506 pg509 cmp_170hx"},
    {86,
     "ga102 ga103 ga104 ga106 ga107 a2 a10 a10g a10m a16 a40 a400 a500 a1000 a2000 a3000 a4000 "
     "a4000h a4500 a5000 a5500 a6000 rtx_2050 rtx_3050 rtx_3060 rtx_3070 rtx_3080 rtx_3090 mx570 "
     "cmp_70hx cmp_90hx"},
    {87, "ga10b orin orin_nano ampere_tegra"},
    {89,
     "ad102 ad103 ad104 ad106 ad107 l2 l4 l16 l20 l30 l40 l40g l40s rtx_3050a rtx_4050 rtx_4060 "
     "rtx_4070 rtx_4080 rtx_4090 rtx_500 rtx_1000 rtx_2000 rtx_3000 rtx_3500 rtx_4000 rtx_4500 "
     "rtx_5000 rtx_5880 rtx_6000 ada_a2000 ada_a4000 ada_a4500 ada_a5000 ada_a6000"},
    {90, "gh100 h20 h100 h200 h800 gh200"},
    {100, "gb100 b100 b200 gb200"},
    {103, "gb110 b300 gb300 blackwell_ultra"},
    {107, "gr100 vr200"},
    {110, "gb10b thor t4000 t5000 jetson_t2000 jetson_t3000 thor_t2000 thor_t3000 thor_t4000 "
          "thor_t5000 blackwell_tegra"},
    {120,
     "gb202 gb203 gb205 gb206 gb207 rtx_5050 rtx_5060 rtx_5070 rtx_5080 rtx_5090 rtx_pro_500 "
     "rtx_pro_1000 rtx_pro_2000 rtx_pro_3000 rtx_pro_4000 rtx_pro_4500 rtx_pro_5000 rtx_pro_6000 "
     "blackwell_500 blackwell_1000 blackwell_2000 blackwell_3000 rtx_4000 rtx_4500 rtx_5000 "
     "rtx_6000 rtx_6000d b40"},
    {121, "gb20b gb10 spark spark_gb10 n1x spark_n1x"},
};

const int ga_product_count = GA_ARRAY_LENGTH(ga_products);

/* Tokens that do not affect the compute capability, and are ignored. */
const char ga_marketing_tokens[] =
    "nvidia tesla grid drive agx nx igx dgx hgx grace vera ti super laptop mobile notebook gpu "
    "gpus card generation edition server workstation ws embedded active passive max q maxq with "
    "design sff oem lhr lite hash rate boost mac refresh pci e dgxs fhhl cnx nvlink tensor core "
    "superchip mig me nvgpu developer kit devkit industrial ceo collectors founders fe ac d dc "
    "engineering sample converged accelerator se bse le ls sku model type arch a x lc";

/* Ignored tokens that may have a numeric suffix, such as SXM4. */
const char ga_numbered_tokens[] = "sxm hbm gddr lpddr nvl pcie gen rev pg v";

/* Tokens ignored only when joined to a GPU name by punctuation: "1g.10gb+me.all",
 * "Tesla-T4-SHARED". */
const char ga_attached_tokens[] = "all gfx shared vws mega";

/* Suffixes of a long model name that do not change the chip: V100S, RTX 4090D, AD102GL. Variants of
 * short model names are listed in ga_products, because "k8s" and "p4d" are not GPUs. */
const char ga_model_suffixes[] = "d e g l m s x gl bm ws se glm bgl";

/* Last components of the Kubernetes node labels whose value is a GPU name. */
const char ga_gpu_labels[] = "gpu.product gpu.family gke-accelerator accelerator instance-type "
                             "instance-gpu-name";

/* Product names that, as Slurm node features, more likely denote a rack, a server or software. */
const char ga_ambiguous_features[] =
    "spark nano thor k1 k2 k8 k10 m4 m6 m10 p6 p10 l2 t10 b40 m520 m620 p500 p520 p620 t550 c2050";

/* Name prefixes of other vendors' accelerators. '#' matches digits. */
const char ga_other_vendor_prefixes[] =
    "mi# amd_mi# amd-mi# gfx9# gfx1# max1100 max1350 max1550 max_1100 "
    "max_1550 intel_max intel_gpu pvc gaudi hl225 flex1#";
/* Brand names of other vendors, matched as substrings. */
const char ga_other_vendor_brands[] = "instinct radeon habana";
