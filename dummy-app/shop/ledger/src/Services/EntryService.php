<?php

declare(strict_types=1);

namespace Ledger\Services;

use Ledger\Models\LedgerEntry;

final class EntryService
{
    public function __construct(private readonly LedgerEntry $entries)
    {
    }

    /** An order is booked once, so callers may retry. */
    public function book(int $orderId, int $totalAmount, string $bookedAt): array
    {
        return $this->entries->forOrder($orderId) ?? $this->entries->create($orderId, $totalAmount, $bookedAt);
    }

    /** The entries between two days, oldest first. */
    public function statement(string $from, string $to): array
    {
        $rows = $this->entries->between($from, $to);
        usort($rows, fn (array $a, array $b) => $a['booked_at'] <=> $b['booked_at']);

        return $rows;
    }
}
