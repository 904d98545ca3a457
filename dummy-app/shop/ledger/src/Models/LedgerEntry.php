<?php

declare(strict_types=1);

namespace Ledger\Models;

/**
 * Ledger entries, one JSON object a line in a file that only grows.
 *
 * A row is array{order_id: int, total_amount: int, booked_at: string}.
 */
final class LedgerEntry
{
    public function __construct(private readonly string $file)
    {
    }

    public function create(int $orderId, int $totalAmount, string $bookedAt): array
    {
        $row = ['order_id' => $orderId, 'total_amount' => $totalAmount, 'booked_at' => $bookedAt];
        file_put_contents($this->file, json_encode($row, JSON_THROW_ON_ERROR) . "\n", FILE_APPEND | LOCK_EX);

        return $row;
    }

    public function forOrder(int $orderId): ?array
    {
        return $this->where(fn (array $row) => $row['order_id'] === $orderId)[0] ?? null;
    }

    public function inMonth(string $month): array
    {
        return $this->where(fn (array $row) => str_starts_with($row['booked_at'], $month));
    }

    public function between(string $from, string $to): array
    {
        return $this->where(fn (array $row) => $row['booked_at'] >= $from && $row['booked_at'] <= $to);
    }

    private function where(callable $matches): array
    {
        $lines = is_file($this->file) ? file($this->file, FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES) : [];
        $rows = array_map(fn (string $line) => json_decode($line, true, flags: JSON_THROW_ON_ERROR), $lines);

        return array_values(array_filter($rows, $matches));
    }
}
