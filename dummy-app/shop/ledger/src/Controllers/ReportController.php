<?php

declare(strict_types=1);

namespace Ledger\Controllers;

use Ledger\Http\Request;
use Ledger\Http\Response;
use Ledger\Services\ReportService;

final class ReportController
{
    public function __construct(private readonly ReportService $reports)
    {
    }

    public function monthly(Request $request): Response
    {
        $month = $request->date('month', 'Y-m');

        return new Response($this->reports->getMontlySummary($month));
    }

    public function vat(Request $request): Response
    {
        $month = $request->date('month', 'Y-m');

        return new Response($this->reports->getVatReturn($month));
    }
}
