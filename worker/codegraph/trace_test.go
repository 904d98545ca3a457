package codegraph_test

import (
	"maps"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMisspeltMethodInTheLedgerIsTracedFromRouteToModel(t *testing.T) {
	issue, err := os.ReadFile("../../dummy-app/incidents/ledger-monthly-summary/issue.md")
	require.NoError(t, err)
	pack := locate(t, repoOf(t, "../../dummy-app/shop").open(), string(issue))

	assert.Equal(t, "graph", pack.Source)
	assert.Equal(t, "ledger/src/Controllers/ReportController.php", pack.SuspectedFiles[0].Path)
	assert.Equal(t, []string{"GET /reports/monthly", "ReportController.monthly", "ReportService.getMonthlySummary", "LedgerEntry.inMonth"}, names(pack.Trace))
	assert.Equal(t, []string{"ReportService.getMonthlySummary"}, names(pack.NearMisses))
	assert.Contains(t, names(pack.Impact.Routes), "GET /reports/monthly")
	assert.Equal(t, "ledger/tests/MonthlyReportTest.php", pack.Tests[0])
	assert.Subset(t, pack.SafePatchScope, []string{"ledger/src/Controllers/ReportController.php", "ledger/src/Services/ReportService.php"})
	assert.NotContains(t, pack.SafePatchScope, "storefront/src/cart.js")
}

var laravel = files{
	"routes/api.php": `<?php
use App\Http\Controllers\InvoiceController;
Route::middleware('auth')->group(function () {
    Route::get('/invoices', [InvoiceController::class, 'index']);
    Route::get('/invoices/{customer}/overdue', [InvoiceController::class, 'overdue'])->name('overdue');
});`,
	"app/Http/Controllers/InvoiceController.php": `<?php
namespace App\Http\Controllers;
use App\Services\InvoiceService;
class InvoiceController extends Controller {
    protected $invoices;
    public function __construct(InvoiceService $invoices) { $this->invoices = $invoices; }
    public function index() { return []; }
    public function overdue(int $customer) {
        return response()->json($this->invoices->findOverdeu($customer));
    }
}`,
	"app/Services/InvoiceService.php": `<?php
namespace App\Services;
use App\Models\Invoice;
class InvoiceService {
    public function findOverdue(int $customer) { return Invoice::where('customer', $customer)->get(); }
}`,
	"app/Models/Invoice.php": "<?php\nnamespace App\\Models;\nclass Invoice extends Model {}",
}

func TestMisspeltMethodInLaravelIsTracedFromRouteToModel(t *testing.T) {
	index := newRepo(t, laravel).open()
	const message = `Error: Call to undefined method App\Services\InvoiceService::findOverdeu()`
	for _, issue := range []string{
		"Crash\n" + message + " in /var/www/html/app/Http/Controllers/InvoiceController.php:9",
		"Crash\n" + message + ` in C:\sites\billing\app\Http\Controllers\InvoiceController.php:9`,
		"Crash\n" + message,
		"GET /api/invoices/7/overdue answers 500",
	} {
		assert.Equal(t, []string{"GET /invoices/{customer}/overdue", "InvoiceController.overdue", "InvoiceService.findOverdue", "Invoice"},
			names(locate(t, index, issue).Trace), issue)
	}
}

func TestRoutesOfEachFrameworkLeadToTheFailure(t *testing.T) {
	type language struct {
		service files
		log     string
	}
	python := language{files{"billing.py": "def settle():\n    return 1 / 0\n"}, "  File \"/app/billing.py\", line 2, in settle\nKeyError: 1"}
	script := language{files{"billing.js": "export function settle() {\n  throw 1;\n}"}, "TypeError: x\n  at settle (/app/billing.js:2:3)"}
	golang := language{files{"billing/billing.go": "package billing\nfunc settle() { panic(1) }"}, "panic: 1\n\t/src/billing/billing.go:2 +0x1"}
	php := language{files{"billing.php": "<?php\nfunction settle() { return 1 / 0; }"}, "TypeError: x in /app/billing.php:2"}
	const controller = "<?php class Pay { function store() { settle(); } }"

	for name, c := range map[string]struct {
		language
		app  files
		want []string
	}{
		"Flask": {python, files{"app.py": "from billing import settle\n@app.route('/pay', methods=['POST'])\ndef pay():\n    settle()"},
			[]string{"POST /pay", "pay"}},
		"Flask, any method": {python, files{"app.py": "import billing\n@bp.route('/pay')\n@login\ndef pay():\n    billing.settle()"},
			[]string{"ANY /pay", "pay"}},
		"FastAPI": {python, files{"app.py": "import billing\n@router.put(\"/pay/{id}\")\nasync def pay(id: int):\n    billing.settle()"},
			[]string{"PUT /pay/{id}", "pay"}},
		"Django": {python, files{
			"web/urls.py":  "from . import views\nurlpatterns = [path('pay/<int:id>/', views.Pay.as_view(), name='pay')]",
			"web/views.py": "from billing import settle\nclass Pay(View):\n    def post(self):\n        settle()",
		}, []string{"ANY /pay/<int:id>/", "Pay.post"}},
		"Express": {script, files{
			"routes.js": "const pay = require('./pay');\nrouter.post('/pay', auth, pay.create);",
			"pay.js":    "const { settle } = require('./billing');\nexports.create = (req, res) => settle();",
		}, []string{"POST /pay", "create"}},
		"Express in TypeScript": {script, files{"app.ts": "import { settle } from './billing.js';\napp.get('/pay', async (req: Request) => { settle(); });"},
			[]string{"GET /pay"}},
		"gin": {golang, files{"billing/web.go": "package billing\ntype API struct{}\nfunc (a *API) mount(r *gin.Engine) { r.POST(\"/pay\", auth, a.pay) }\nfunc (a *API) pay() { settle() }"},
			[]string{"POST /pay", "API.pay"}},
		"net/http": {golang, files{"billing/web.go": "package billing\nfunc mount() { mux.HandleFunc(\"DELETE /pay/{id}\", func(w W, r R) { settle() }) }"},
			[]string{"DELETE /pay/{id}"}},
		"Laravel by string": {php, files{"Pay.php": controller, "web.php": "<?php Route::post('pay', 'Pay@store');"}, []string{"POST /pay", "Pay.store"}},
		"PHP table by key":  {php, files{"Pay.php": controller, "web.php": "<?php return ['POST /pay' => [Pay::class, 'store']];"}, []string{"POST /pay", "Pay.store"}},
	} {
		t.Run(name, func(t *testing.T) {
			maps.Copy(c.app, c.service)
			pack := locate(t, newRepo(t, c.app).open(), "Crash\n"+c.log)
			assert.Equal(t, append(c.want, "settle"), names(pack.Trace))
			assert.Equal(t, c.want[:1], names(pack.Impact.Routes))
		})
	}
}

func TestTraceWithoutARouteFollowsTheStack(t *testing.T) {
	index := newRepo(t, files{"cli.py": "def main():\n    run()\n", "jobs/run.py": "def run():\n    {}[1]\n"}).open()
	pack := locate(t, index, `Crash
  File "/srv/cli.py", line 2, in main
  File "/srv/jobs/run.py", line 2, in run
  File "/usr/lib/python3/site-packages/other/cli.py", line 1, in get
KeyError: 1`)
	assert.Equal(t, []string{"main", "run"}, names(pack.Trace))
	assert.Contains(t, pack.String(), "line 2 is in the stack trace")
}
