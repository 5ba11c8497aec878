/* UMPOOL_CHECK around a user's kernel. Without that option these do nothing. */
#pragma once

#include "launch/party.h"

/* Refuses arguments that hold a pool which is not declared, or an address that no GPU can reach. */
ump_status ump_audit_arguments(struct ump_party *party, const struct ump_kernel_ *kernel,
                               const void *arguments);

/*
 * A GPU kernel runs between these two, which find a write to a pool that it declares read-only. The
 * party is locked and acquired, and its device is entered. Closing waits, and keeps what it finds
 * for ump_party_check.
 */
void ump_audit_open(struct ump_party *party);
void ump_audit_close(struct ump_party *party);
