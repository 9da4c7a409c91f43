/* Finds the instructions of a linked file that compute a fatbin container's address, and have no
 * relocations. The search matches byte patterns without disassembling, which is safe because a
 * false positive only pins a container (marks it as immovable). */
#include "elf_file.h"

static constexpr size_t MAX_INSTRUCTION_SIZE = 10;
static constexpr size_t CODE_CHUNK_SIZE = 128 << 10;
/* Limits the ga_is_inside_payload calls, each of which reads a container's entry headers. */
static constexpr int MAX_PAYLOAD_TESTS = 1024;

typedef struct {
  ga_elf_file *elf;
  uint64_t got_address; /* base of the offsets in -mcmodel=large code */
  int payload_test_count;
} code_search;

static uint64_t extend_sign(uint64_t value, int bit_count) {
  uint64_t sign_bit = 1ULL << (bit_count - 1);
  return (value ^ sign_bit) - sign_bit;
}

/* Pins a container only if it starts at `address`, because most immediates are not addresses. */
static void pin_container_start(const ga_elf_file *elf, uint64_t address) {
  uint64_t position;
  ga_pruned_container *container = ga_find_container_at_address(elf, address, &position);
  if (!position)
    ga_pin_container(container, 0);
}

/* Marks the container at `address` as immovable, unless `address` is in the interior of an entry's
 * payload. Host code does not reference such an address, so the match is a false positive: another
 * instruction's bytes that encode a LEA. */
static void pin_lea_target(code_search *search, uint64_t address) {
  uint64_t position;
  const ga_pruned_container *container =
      ga_find_container_at_address(search->elf, address, &position);
  if (!container || search->payload_test_count++ >= MAX_PAYLOAD_TESTS ||
      !ga_is_inside_payload(search->elf->containers, container, container->offset + position))
    ga_pin_address(search->elf, address);
}

static bool is_x86_address_instruction(const uint8_t *bytes) {
  bool is_rip_relative_lea = (bytes[1] == 0x8d) & ((bytes[2] & 0xc7) == 5);
  bool is_movabs = (bytes[1] & 0xf8) == 0xb8;
  return ((bytes[0] & 0xf8) == 0x48) & (is_rip_relative_lea | is_movabs);
}

static void search_x86_code(code_search *search, const uint8_t *bytes, size_t size,
                            uint64_t address) {
  ga_elf_file *elf = search->elf;
  for (size_t i = 0; i < size; i++) {
    if (!is_x86_address_instruction(bytes + i))
      continue;
    if (bytes[i + 1] == 0x8d) {
      pin_lea_target(search, address + i + 7 + extend_sign(ga_read_le(bytes + i + 3, 4), 32));
    } else {
      pin_container_start(elf, ga_read_le(bytes + i + 2, 8));
      pin_container_start(elf, ga_read_le(bytes + i + 2, 8) + search->got_address);
    }
  }
  for (size_t i = 0; elf->type == GA_ET_EXEC && i < size; i++)
    pin_container_start(elf, ga_read_le(bytes + i, 4));
}

/* Pins every container that starts in the page at `page_address`, because ADRP encodes no
 * offset. */
static void pin_containers_in_page(const ga_elf_file *elf, uint64_t page_address) {
  constexpr uint64_t PAGE_SIZE_OF_ADRP = 4096;
  for (int i = 0; i < elf->container_section_count; i++) {
    const ga_elf_section *section = elf->container_sections[i];
    if (page_address + PAGE_SIZE_OF_ADRP <= section->address ||
        page_address >= section->address + section->size)
      continue;
    ga_pruned_container *first = &elf->containers->items[section->first_container];
    uint64_t position;
    ga_pruned_container *container = ga_find_container_at_address(elf, page_address, &position);
    for (container = container ? container : first;
         container >= first && container < first + section->container_count; container++) {
      uint64_t address = section->address + (container->offset - section->offset);
      if (address >= page_address + PAGE_SIZE_OF_ADRP)
        break;
      container->is_pinned |= address >= page_address;
    }
  }
}

static void search_aarch64_code(code_search *search, const uint8_t *bytes, size_t size,
                                uint64_t address) {
  ga_elf_file *elf = search->elf;
  for (size_t i = 0; i < size; i += 4) {
    uint64_t instruction = ga_read_le(bytes + i, 4);
    uint64_t immediate = extend_sign((instruction >> 3 & 0x1ffffc) | (instruction >> 29 & 3), 21);
    if ((instruction & 0x9f000000) == 0x90000000) /* ADRP */
      pin_containers_in_page(elf, ((address + i) & ~0xfffULL) + (immediate << 12));
    else if ((instruction & 0x9f000000) == 0x10000000) /* ADR */
      ga_pin_address(elf, address + i + immediate);
    if (elf->type == GA_ET_EXEC) /* A non-PIE executable may store the address in a literal pool. */
      pin_container_start(elf, ga_read_le(bytes + i, 8));
  }
}

static uint64_t find_got_address(const ga_elf_file *elf) {
  uint64_t address = 0;
  for (int i = 0; i < elf->sorted_count; i++) {
    const ga_elf_section *section = elf->sorted_sections[i];
    if (ga_is_section_named(elf, section, address ? ".got.plt" : ".got.plt .got"))
      address = section->address;
  }
  return address;
}

bool ga_find_code_references(ga_elf_file *elf) {
  code_search search = {.elf = elf, .got_address = find_got_address(elf)};
  uint8_t *bytes = ga_pool_realloc(nullptr, CODE_CHUNK_SIZE + MAX_INSTRUCTION_SIZE);
  bool is_readable = true;
  for (int i = 0; i < elf->sorted_count; i++) {
    const ga_elf_section *section = elf->sorted_sections[i];
    for (uint64_t position = 0;
         is_readable && section->flags & GA_SHF_EXECINSTR && position < section->size;
         position += CODE_CHUNK_SIZE) {
      size_t size = CODE_CHUNK_SIZE + MAX_INSTRUCTION_SIZE;
      if (section->size - position < size) {
        size = (size_t)(section->size - position);
        memset(bytes + size, 0, CODE_CHUNK_SIZE + MAX_INSTRUCTION_SIZE - size);
      }
      is_readable = ga_view_read(elf->view, section->offset + position, bytes, size);
      if (is_readable)
        (elf->machine == GA_EM_X86_64 ? search_x86_code : search_aarch64_code)(
            &search, bytes, size < CODE_CHUNK_SIZE ? size : CODE_CHUNK_SIZE,
            section->address + position);
    }
  }
  ga_pool_free(bytes);
  return is_readable;
}
