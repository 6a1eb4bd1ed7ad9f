/*
 * `subagentctl __complete WORD...` is all that the shells' completion scripts know. The words are those after
 * the program's name, and the last is the one being typed.
 *
 * The first line printed says what that word is: `words`, or `files`, `directories` or `command`, which the
 * shell completes itself. After `words` each line is a candidate, then perhaps a tab and a description. After
 * `command` comes the number of words before the other command's name.
 */
#pragma once

void complete(char *const *words);
