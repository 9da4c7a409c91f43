#ifndef GA_SHELL_QUOTE_H
#define GA_SHELL_QUOTE_H

/* Formats `text` as one POSIX shell word, for a command in a message. Adds quotes only if needed.
 */
const char *ga_quote_shell_argument(const char *text);

#endif
