#include "data.h"

/* GPU instance types of AWS, Google Cloud and Azure, in lower case. '#' matches digits and '*'
 * matches letters. A type may have Azure's "standard_" or SageMaker's "ml." prefix. An instance
 * family without a size is listed only if its name is unambiguous. */
const ga_cloud_instance_row ga_cloud_instances[] = {
    {"k520", "g2.#xlarge"},
    {"k80", "p2.#xlarge standard_nc# standard_nc#r standard_nc#*_promo"},
    {"m60", "g3.#xlarge g3s.#xlarge standard_nv# standard_nv#_promo nv#s_v2 nv#s_v3"},
    {"p100", "nc#s_v2 nc#rs_v2"},
    {"p40", "standard_nd#s standard_nd#rs"},
    {"v100", "p3.#xlarge p3dn p3dn.#xlarge nc#s_v3 nc#rs_v3 nd#s_v2 nd#rs_v2"},
    {"t4", "g4dn g4dn.#xlarge g4dn.metal g5g g5g.#xlarge g5g.metal nc#*_t4_v3"},
    {"a100", "p4d p4d.#xlarge p4de p4de.#xlarge a2-highgpu-#g a2-megagpu-#g a2-ultragpu-#g "
             "nc#*_a100_v4 nd#*_a100_v4 nd#asr_v4"},
    {"a10", "g5.#xlarge nv#*_a10_v5 nc#*_a10_v4"},
    {"l4", "g6.#xlarge g6f g6f.large g6f.#xlarge gr6.#xlarge gr6f.#xlarge g2-standard-#"},
    {"l40s", "g6e g6e.#xlarge"},
    {"h100", "p5.#xlarge a3-highgpu-#g a3-megagpu-#g a3-edgegpu-#g a3-*-#g-nolssd n*#*_h100_v5"},
    {"h200", "p5e p5e.#xlarge p5en p5en.#xlarge a3-ultragpu-#g nd#*_h200_v5"},
    {"b200", "p6-b200 p6-b200.#xlarge a4-highgpu-#g"},
    {"gb200",
     "p6e-gb200 p6e-gb200.#xlarge u-p6e-gb200x# a4x-highgpu-#g nd#*_ndr_gb200_v6 nd#*_gb200_v6"},
    {"b300", "p6-b300 p6-b300.#xlarge"},
    {"gb300", "p6e-gb300 p6e-gb300.#xlarge a4x-maxgpu-#g-metal nd#*_gb300_v6"},
    {"rtx_pro_4500", "g7.#xlarge"},
    {"rtx_pro_6000", "g7e g7e.#xlarge g4-standard-# nc#*_xl_rtxpro6000bse_v6"},
};

const int ga_cloud_instance_count = GA_ARRAY_LENGTH(ga_cloud_instances);
