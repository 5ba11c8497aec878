/* UMPOOL_CHECK around a user's kernel. Without that option these do nothing. */
#pragma once

#include "launch/party.h"

/* Refuses arguments that hold a pool which the launch does not declare, or a view of one. */
ump_status ump_audit_arguments(struct ump_party *party, const void *arguments, size_t bytes);

/*
 * The kernel runs between these two, with the UMP_MAX_USES `views` that the first has made to check
 * their refs. The party is locked and acquired, and its device is entered. Closing waits, and keeps
 * what it finds for ump_party_check.
 */
void ump_audit_open(struct ump_party *party, struct ump_view *views);
void ump_audit_close(struct ump_party *party);
