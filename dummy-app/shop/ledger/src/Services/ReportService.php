<?php

declare(strict_types=1);

namespace Ledger\Services;

use Ledger\Models\LedgerEntry;

final class ReportService
{
    private const VAT_PERCENT = 20;

    public function __construct(private readonly LedgerEntry $entries)
    {
    }

    public function getMonthlySummary(string $month): array
    {
        $rows = $this->entries->inMonth($month);
        $revenue = 0;
        foreach ($rows as $row) {
            $revenue += $row['amount_total'];
        }

        return [
            'month' => $month,
            'orders' => count($rows),
            'revenue' => $revenue,
            'average_order' => $rows === [] ? 0 : (int) round($revenue / count($rows)),
        ];
    }

    public function getVatReturn(string $month): array
    {
        $gross = array_sum(array_column($this->entries->inMonth($month), 'total_amount'));
        $vat = (int) round($gross * self::VAT_PERCENT / 100);

        return ['month' => $month, 'gross' => $gross, 'vat' => $vat, 'net' => $gross - $vat];
    }
}
