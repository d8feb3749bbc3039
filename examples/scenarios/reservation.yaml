# Books a stay that the package examples/sejours has quoted. docs/scenarios.md goes through it.
format: hpl/v1
pipeline_id: reservation
name: Réservation d'un séjour
description: Réserver un séjour au Clos des Oyats, après l'accord de la réception.

input_schema:
  type: object
  properties:
    categorie: {type: string, title: Catégorie, description: Code ou nom de la catégorie de chambre.}
    arrivee: {type: string, title: Arrivée, format: date}
    depart: {type: string, title: Départ, format: date}
    adultes: {type: integer, minimum: 1}
    enfants: {type: integer, minimum: 0, default: 0}
    nom: {type: string, minLength: 2, description: Nom du client.}
    email: {type: string, format: email}
  required: [categorie, arrivee, depart, adultes, nom, email]

output_schema:
  type: object
  properties:
    reference: {type: string}
    total: {type: string}
  required: [reference, total]

allowed_connectors: [sejours, reserver, annuler, confirmer]

phases:
  - id: sejour
    name: Le séjour
    instructions: Demandez la catégorie, les dates, et le nombre d'adultes et d'enfants.
    collects: [categorie, arrivee, depart, adultes, enfants]
    check:
      connector: sejours
      tool: devis_sejour
      inputs: &sejour
        categorie: input.categorie
        arrivee: input.arrivee
        depart: input.depart
        adultes: input.adultes
        enfants: input.enfants
      ignores: [chambres_libres]  # any other change in the quote is put to the guest again
  - id: client
    name: Le client
    instructions: Annoncez le total du devis. Si le client veut réserver, demandez son nom et son adresse e-mail.
    collects: [nom, email]

jobs:
  - id: chiffrage
    name: Chiffrage
    steps:
      - id: devis
        name: Établir le devis
        connector: sejours
        tool: devis_sejour
        inputs: *sejour

  - id: prise
    name: Prise de la chambre
    needs: [chiffrage]
    steps:
      - id: reserver
        name: Réserver la chambre
        connector: reserver
        inputs:
          nom: input.nom
          categorie: steps.devis.categorie
          arrivee: input.arrivee
          depart: input.depart
          total: steps.devis.total
        output_schema:
          type: object
          properties: {reference: {type: string}}
          required: [reference]
        manual_review: true
        side_effect: true
        idempotency_strategy: key
        retry: {max_attempts: 3}
        reversible: true
        compensation_step_id: annuler
    compensations:
      - id: annuler
        name: Annuler la réservation
        connector: annuler
        inputs: {reference: steps.reserver.reference}
        side_effect: true
        idempotency_strategy: key
        retry: {max_attempts: 3}

  - id: confirmation
    name: Confirmation
    needs: [prise]
    steps:
      - id: confirmer
        name: Écrire au client
        connector: confirmer
        inputs: {email: input.email, reference: steps.reserver.reference}
        side_effect: true
        artifacts: {days: 30}

terminal_states:
  - id: reserve
    status: succeeded
    output: {reference: steps.reserver.reference, total: steps.devis.total}
  - id: refuse
    status: rejected
