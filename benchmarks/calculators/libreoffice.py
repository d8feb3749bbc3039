"""Run by the system's Python, which has UNO: reads rounds of quotes, and prints the milliseconds that one took."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import uno

workbook, profile = (Path(each).as_uri() for each in sys.argv[1:])
address = f"pipe,name=hns-benchmark-{os.getpid()};urp;"
command = ["soffice", f"-env:UserInstallation={profile}", "--headless", "--nodefault", f"--accept={address}"]
with subprocess.Popen(command, stdout=subprocess.DEVNULL) as office:
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    context = None
    while context is None and office.poll() is None:
        try:
            context = resolver.resolve(f"uno:{address}StarOffice.ComponentContext")
        except uno.getClass("com.sun.star.connection.NoConnectException"):
            time.sleep(0.2)
    desktop = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
    try:
        hidden = uno.createUnoStruct("com.sun.star.beans.PropertyValue", Name="Hidden", Value=True)
        sheet = desktop.loadComponentFromURL(workbook, "_blank", 0, (hidden,)).Sheets.getByName("Devis")
        inputs, output = sheet.getCellRangeByName("B3:B4"), sheet.getCellRangeByName("B9")
        timings = []
        for asked in json.load(sys.stdin):
            started = time.perf_counter()
            for reference, quantity, total in asked:
                inputs.setDataArray(((reference,), (quantity,)))
                assert abs(output.getValue() - total) < 0.001
            timings.append((time.perf_counter() - started) * 1000 / len(asked))
        print(json.dumps(timings))
    finally:
        desktop.terminate()
