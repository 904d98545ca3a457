<?php

declare(strict_types=1);

namespace Ledger;

use Ledger\Controllers\EntryController;
use Ledger\Controllers\ReportController;
use Ledger\Http\BadRequest;
use Ledger\Http\Request;
use Ledger\Http\Response;
use Ledger\Models\LedgerEntry;
use Ledger\Services\EntryService;
use Ledger\Services\ReportService;

final class App
{
    /** @var array<class-string, object> */
    private array $controllers;

    public function __construct(string $file)
    {
        $entries = new LedgerEntry($file);
        $this->controllers = [
            EntryController::class => new EntryController(new EntryService($entries)),
            ReportController::class => new ReportController(new ReportService($entries)),
        ];
    }

    public function handle(Request $request): Response
    {
        foreach (require __DIR__ . '/../routes.php' as [$method, $path, [$controller, $action]]) {
            if ($method !== $request->method || $path !== $request->path) {
                continue;
            }
            try {
                return $this->controllers[$controller]->$action($request);
            } catch (BadRequest $error) {
                return new Response(['error' => $error->getMessage()], 400);
            }
        }

        return new Response(['error' => 'not found'], 404);
    }
}
