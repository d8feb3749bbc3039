# Invented answers, written and labelled by a model. `doubtful` lists what a careful reader would want marked: a figure
# that nobody gave, that the model worked out itself, or that it put to the wrong use. `missed` and `false_alarms` are
# where the check departs from the labels. Each tool's receipt names version 3 of "Tarifs 2027.xlsx", rows 12 and 48.

# English
- asked: How much is a double room from 3 to 7 March?
  results: [{total: "922.40", nights: 4, per_night: "230.60"}]
  answer: Your stay from March 3 to March 7 (4 nights at €230.60) comes to **€922.40**.
- asked: How much is a double room from 3 to 7 March?
  results: [{total: "922.40", nights: 4}]
  answer: The total for 4 nights is 799.00 €.
  doubtful: [799.00 €]
- asked: Price of 250 of ZX-204?
  results: [{unit: "4.94", total: "1235.00", discount: "0.05"}]
  answer: 250 units of ZX-204 cost $1,235.00, or $4.94 each after a 5% quantity discount.
- asked: Price of 250 of ZX-204 with tax?
  results: [{total: "1235.00"}]
  answer: That is $1,235.00 before tax, so $1,482.00 with 20% VAT.
  doubtful: ["$1,482.00", 20%]
- asked: Which drills do you have?
  results: [{rows: [{name: Drill 18V, price: "129.00"}, {name: Drill 12V, price: "89.90"}, {name: Hammer drill 800W, price: "159.00"}]}]
  answer: "I found 3 drills:\n\n1. **Drill 18V**: €129\n2. **Drill 12V**: €89.90\n3. **Hammer drill 800W**: €159"
- asked: Which drills do you have?
  results: [{rows: [{name: Drill 18V, price: "129.00"}, {name: Drill 12V, price: "89.90"}]}]
  answer: "| Drill | Price |\n|---|--:|\n| 18V | €89.90 |\n| 12V | €129.00 |"
  doubtful: [€89.90, €129.00]
  missed: [€89.90, €129.00]
- asked: Ship 37 kg to zone 4
  results: [{price: "48.20", band: 30 to 40 kg}]
  notes: [Fuel surcharge of 8.5 % not included]
  answer: Shipping 37 kg to zone 4 falls in the 30–40 kg band and costs €48.20, plus a fuel surcharge of 8.5%.
- asked: Ship 37 kg to zone 4, all in
  results: [{price: "48.20"}]
  notes: [Fuel surcharge of 8.5 % not included]
  answer: €48.20 + 8.5% = **€52.30**
  doubtful: [€52.30]
- asked: What does a box of washers cost?
  results: [{price: "6.40"}]
  answer: A box costs €12.
  doubtful: [€12]
- asked: Where does that price come from?
  results: [{price: "6.40"}]
  answer: The €6.40 comes from row 12 of Tarifs 2027.xlsx (data version 3).
- asked: What does delivery cost?
  results: [{price: "6.40"}]
  answer: Delivery is 3 euros.
  doubtful: [3 euros]
- asked: I need a dozen hinges
  results: [{total: "41.88"}]
  answer: 12 hinges come to £41.88.
- asked: Two adults and three children, one night
  results: [{total: "310.00"}]
  answer: For 2 adults and 3 children, 1 night is $310.
- asked: Two adults and three children, one night
  results: [{total: "310.00"}]
  answer: For the 5 of you it is $310, which is $62 a head.
  doubtful: [$62]
  false_alarms: ["5"]
- asked: Until when is the offer valid?
  results: [{valid_until: "2027-06-30"}]
  answer: It is valid until June 30, 2027.
- asked: Until when is the offer valid?
  results: [{valid_until: "2027-06-30"}]
  answer: It is valid until July 31, 2027.
  doubtful: ["July 31, 2027"]
- asked: When can I check in?
  results: [{check_in: "15:00", check_out: "11:00"}]
  answer: Check-in is from 3 pm, and check-out by 11:00 AM.
- asked: Sales for last year?
  results: [{sum: "2481930.55", count: 18204}]
  answer: Sales were about $2.5 million ($2,481,930.55) over 18,204 orders.
- asked: Sales for last year?
  results: [{sum: "2481930.55", count: 18204}]
  answer: Sales were $2,418,930.55 over 18,204 orders.
  doubtful: ["$2,418,930.55"]
- asked: What is my balance?
  results: [{balance: "-140.00"}]
  answer: You have $140.00 available on your account.
  doubtful: [$140.00]
  missed: [$140.00]
- asked: Average basket?
  results: [{average: 136.33984563}]
  answer: The average basket is $136.34.
- asked: What is the price of A1?
  results: []
  answer: A1 usually sells for around $15 to $20.
  doubtful: [$15, $20]
- asked: Hello
  results: []
  answer: Hello! I can look up prices 24/7. Give me a reference and a quantity, for example 10 boxes of A1.
  false_alarms: ["24", "7", "10"]
- asked: Is it in stock?
  results: [{stock: 0, restock: "2027-02-08"}]
  answer: No, there are 0 in stock. The next delivery is on 8 February.
- asked: Quote two standard rooms and two suites
  results: [{price: "159.00"}, {price: "219.00"}]
  answer: 2*159 + 2*219 = **756 €**
  doubtful: [756 €]
- asked: My budget is 500. Can I get the 4K monitor?
  results: [{name: Monitor 27" 4K, price: "449.00"}]
  answer: Yes. The 27-inch 4K monitor is $449.00, within your $500 budget.
- asked: What changed in the prices?
  results: [{rows: [{sku: A1, before: "10.00", after: "10.80", change_percent: "8.0"}, {sku: B2, before: "5.00", after: "4.75", change_percent: "-5.0"}]}]
  answer: "- A1: 10.00 → 10.80 (+8%)\n- B2: 5.00 → 4.75 (−5%)"
- asked: How many are left?
  results: [{stock: 14}]
  answer: There are forty left.
  doubtful: [forty]
  missed: [forty]
- asked: Whom do I call?
  results: [{phone: "+44 20 7946 0958", page: "https://example.com/help/4471"}]
  answer: Call +44 20 7946 0958, or see [the help page](https://example.com/help/4471).
- asked: Total the invoice
  document: "Invoice 2027-0142\nCable 3G2.5  4 62.50 250.00\nLabour 2 480.00 960.00\nTotal 1,210.00"
  results: []
  answer: Invoice 2027-0142 totals €1,210.00, of which €960.00 is labour (2 days at €480.00).

# French
- asked: Combien pour 3 palettes de ciment ?
  results: [{unitaire: "411.50", total: "1234.50"}]
  answer: Les 3 palettes reviennent à **1 234,50 € HT**, soit 411,50 € la palette.
- asked: Combien pour 3 palettes de ciment ?
  results: [{unitaire: "411.50", total: "1234.50"}]
  answer: Les 3 palettes reviennent à **1 243,50 € HT**.
  doubtful: ["1 243,50 €"]
- asked: Quelle est la remise du client C0042 ?
  results: [{taux: "0.085"}]
  answer: Le client C0042 bénéficie d’une remise de 8,5 %.
- asked: Quelle est la remise du client C0042 ?
  results: [{taux: "0.085"}]
  answer: Le client C0042 bénéficie d’une remise de 85 %.
  doubtful: [85 %]
- asked: Prix du gazole ?
  results: [{prix: "1.729", unite: litre}]
  answer: Le gazole est à 1,729 € le litre.
- asked: Prix de la pompe ?
  results: [{prix: "1729"}]
  answer: La pompe est à 1,729 € pour les professionnels.
  doubtful: ["1,729 €"]
- asked: Séjour du 12 au 19 août pour deux
  results: [{total: "1456.00", nuits: 7, taxe_de_sejour: "23.10"}]
  answer: "Du 12 au 19 août (7 nuits, 2 personnes) :\n\n- hébergement : 1 456,00 €\n- taxe de séjour : 23,10 €"
- asked: Séjour du 12 au 19 août pour deux
  results: [{total: "1456.00"}]
  answer: Pour vos 7 nuits, le total est de 1 456 €.
  false_alarms: ["7"]
- asked: Séjour du 12 au 19 août pour deux
  results: [{total: "1456.00", taxe_de_sejour: "23.10"}]
  answer: Le total est de 1 479,10 €, avec un acompte de 30 % à la réservation.
  doubtful: ["1 479,10 €", 30 %]
- asked: Livrez-vous dans le 92 ?
  results: [{departements: "75, 77, 91 à 95", port: "18.00", franco: "350.00"}]
  answer: Oui, le 92 est dans la zone 75, 77 et 91 à 95. Le port est de 18 €, offert dès 350 € HT.
- asked: Prix des vis 4x40 ?
  results: [{designation: "Vis inox 4x40, boîte de 200", prix: "14.90"}]
  answer: La boîte de 200 vis inox 4 × 40 coûte 14,90 €.
- asked: Prix des vis 4x40 ?
  results: [{designation: "Vis inox 4x40, boîte de 200", prix: "14.90"}]
  answer: Le carton de vis inox coûte 200 €.
  doubtful: [200 €]
  missed: [200 €]
- asked: Et à l’unité ?
  results: [{designation: "Vis inox 4x40, boîte de 200", prix: "14.90"}]
  answer: Cela fait environ 0,07 € la vis.
  doubtful: ["0,07 €"]
- asked: D’où vient ce tarif ?
  results: [{prix: "32.00"}]
  answer: Ces 32 € viennent des lignes 12 et 48 du fichier « Tarifs 2027.xlsx », version 3.
- asked: Prix de la pose ?
  results: [{prix: null, prix_text: sur devis}]
  answer: La pose est facturée 48 € de l’heure.
  doubtful: [48 €]
- asked: Prix de la pose ?
  results: [{prix: null, prix_text: sur devis}]
  answer: La pose est sur devis. Le service commercial répond en général sous 72 h.
  doubtful: ["72"]
- asked: Horaires du dépôt ?
  results: [{ouverture: "07:30", fermeture: "17:00"}]
  answer: Le dépôt est ouvert de 7 h 30 à 17 h.
- asked: Il me faut vingt-cinq sacs
  results: [{total: "212.50", palier: 20, taux: "0.1"}]
  answer: À partir de 20 sacs, la remise est de 10 %. Vos 25 sacs font donc 212,50 €.
- asked: Chiffre d’affaires du 1er trimestre ?
  results: [{sum: "348912.40"}]
  answer: Le chiffre d’affaires du 1er trimestre est de 348,9 k€.
- asked: Chiffre d’affaires du 1er trimestre ?
  results: [{sum: "348912.40"}]
  answer: Il est de 348 912,40 €, soit près de 350 000 €.
  false_alarms: [350 000 €]
- asked: Comment commander ?
  results: [{minimum: "150.00"}]
  answer: "**Étape 1** : choisissez vos articles.\n\n**Étape 2** : atteignez le minimum de 150 €.\n\n**Étape 3** : validez."
- asked: Quand le tarif change-t-il ?
  results: [{effet: "2027-04-01", hausse: "0.032"}]
  answer: Le tarif augmente de 3,2 % le 1er avril 2027.
- asked: Quand le tarif change-t-il ?
  results: [{effet: "2027-04-01", hausse: "0.032"}]
  answer: Le tarif augmente de 3,2 % le 01/05/2027.
  doubtful: [01/05/2027]
- asked: Surface couverte par un pot ?
  results: [{contenance: "2.5", rendement: 12, prix: "54.90"}]
  answer: Un pot de 2,5 L (54,90 €) couvre 12 m² par litre, soit 30 m².
  doubtful: ["30"]
- asked: Le devis de 2 400 € est-il correct ?
  results: [{total: "2280.00"}]
  answer: Non. Notre tarif donne 2 280,00 € et non 2 400 €, un écart de 120 €.
  doubtful: [120 €]
- asked: Prix en toutes lettres, s’il vous plaît
  results: [{total: "480.00"}]
  answer: Le montant est de quatre cent quatre-vingt-dix euros.
  doubtful: [quatre cent quatre-vingt-dix euros]
- asked: Poids du colis ?
  results: [{poids_kg: "0.75"}]
  answer: Le colis pèse 750 g.
  false_alarms: ["750"]
- asked: Prix HT de la référence 40217 ?
  results: [{prix_ht: "86.00", prix_ttc: "103.20"}]
  answer: La référence 40217 est à 103,20 € HT.
  doubtful: ["103,20 €"]
  missed: ["103,20 €"]
- asked: Vérifie ce devis
  document: "Devis n° 318 du 14/01/2027\nCarrelage 60x60 35 42,90 1 501,50\nPose 1 1 200,00 1 200,00\nTotal HT 2 701,50"
  results: [{prix: "39.90"}]
  answer: Le devis n° 318 du 14 janvier compte le carrelage 42,90 € (1 501,50 € pour 35 m²) contre 39,90 € chez nous. La pose est à 1 200 €.
- asked: Quelles options pour 15 personnes ?
  results: [{rows: [{salle: Iris, places: 20, prix: "280.00"}, {salle: Cèdre, places: 40, prix: "450.00"}]}]
  answer: "| # | Salle | Places | Prix |\n|---|---|---|---|\n| 1 | Iris | 20 | 280 € |\n| 2 | Cèdre | 40 | 450 € |"
